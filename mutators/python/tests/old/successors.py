"""What became of a test whose name is gone: it may have been renamed, moved, or folded into a table."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache

import libcst as cst

from mutators.names import parts
from mutators.python.syntax.nodes import STRINGS, Node, fingerprint, is_filler, last_name, walk
from mutators.python.tests.assertions import is_assertion
from mutators.python.tests.discovery import is_named_as_test
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.suite import is_fixture

_LIKE = 0.6  # the share of a test's calls and values that its successor has at least
_NAMESAKE = 0.3  # the same for one that kept its name


def closest_successors(
    orphans: Sequence[SuiteFunction], newcomers: Sequence[SuiteFunction], edited: Sequence[SuiteFunction]
) -> dict[SuiteFunction, SuiteFunction]:
    """Pair each orphan with the function at head that is most like it, if any is."""
    candidates = [function for function in (*newcomers, *edited) if not is_fixture(function.node)]
    ranked = []
    for test in orphans:
        for candidate in candidates:
            with suppress(RecursionError):
                if rank := _rank(test, candidate):
                    ranked.append((rank, test, candidate))
    successors: dict[SuiteFunction, SuiteFunction] = {}
    taken = set(edited)
    for _, test, candidate in sorted(ranked, key=lambda entry: entry[0], reverse=True):
        if test not in successors and (candidate not in taken or _takes_in(candidate, test)):
            successors[test] = candidate
            taken.add(candidate)
    return successors


def values_in(nodes: Iterable[Node]) -> set[int]:
    """Return the fingerprints of the literals in some code, apart from docstrings."""
    found = set()
    for root in nodes:
        inner = list(walk(root))
        docstrings = {node.value for node in inner if type(node) is cst.Expr and is_filler(node)}
        found |= {fingerprint(node) for node in inner if _is_value(node) and node not in docstrings}
    return found


def _rank(test: SuiteFunction, candidate: SuiteFunction) -> tuple[bool, float, float] | None:
    is_same = fingerprint(test.node.body) == fingerprint(candidate.node.body)
    # A function that is no test succeeds one only as the same code, switched off by its name.
    if not is_named_as_test(candidate) and not (is_same or test.name in candidate.name):
        return None
    share = _share(test, candidate)
    if share < _NAMESAKE and not is_same:
        return None
    likeness = SequenceMatcher(None, parts(test.name)[1:], parts(candidate.name)[1:]).ratio()
    if share + likeness * (_LIKE - _NAMESAKE) < _LIKE and not is_same:
        return None
    in_one_class = [owner.name.value for owner in test.owners] == [owner.name.value for owner in candidate.owners]
    return is_same and is_named_as_test(candidate), share + likeness / 2, in_one_class


def _takes_in(candidate: SuiteFunction, test: SuiteFunction) -> bool:
    """Whether a test that has a predecessor already also does what this one did, in a row or in further checks."""
    share = _share(test, candidate)
    return share == 1 or (share > _LIKE and bool(candidate.rows))


def _share(test: SuiteFunction, candidate: SuiteFunction) -> float:
    """Return the mean of two shares: of the test's calls, and of its values, that the candidate has too."""
    pairs = zip(_contents(test), _contents(candidate), strict=True)
    shares = [len(old & new) / len(old) for old, new in pairs if old]
    return sum(shares) / len(shares) if shares else 0


@lru_cache(maxsize=1 << 12)
def _contents(function: SuiteFunction) -> tuple[set[object], set[object]]:
    calls = {last_name(node) for node in function.nodes if type(node) is cst.Call and not is_assertion(node)}
    in_rows = {node.value for row in function.rows for node in walk(row) if type(node) is cst.Name}
    return {*calls, *in_rows}, {*values_in([function.node.body, *function.rows, *function.decorator_constants])}


def _is_value(node: Node) -> bool:
    if type(node) is cst.Name:
        return node.value in ("True", "False", "None")
    return type(node) in (*STRINGS, cst.Integer, cst.Float)
