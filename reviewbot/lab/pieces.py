"""Cuts a tree into the pieces that a single outcome can rest on, and the rest, on which all of them do."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from mutators.model import Lines, NewTest
from reviewbot.change.tree import GitTree
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.new_tests import body_of
from reviewbot.runners.fingerprint import digest

_PROSE = (".md", ".rst")


class Pieces:
    """A piece is a new test, or the body of a function in a changed file. Each is known by its body's lines."""

    def __init__(
        self,
        head: GitTree,
        baseline: Baseline,
        bodies: Sequence[Lines],
        tests: Sequence[NewTest],
        source: Sequence[str],
    ) -> None:
        """`source` has the suffixes of the language's files."""
        self.digests: dict[Lines, str] = {}
        rest: dict[str, object] = dict(_what_counts(head, baseline.survey.read, (*source, *_PROSE)))
        # What runs outside any one test may affect them all, so it stays with the rest.
        functions = [body for body in sorted(set(bodies)) if baseline.is_exact([body])]
        tests = [test for test in tests if baseline.is_exact([body_of(test)])]
        for path in sorted({body.path for body in functions} | {test.lines.path for test in tests}):
            lines = (head.read(path) or b"").split(b"\n")
            left: dict[int, bytes | None] = dict(enumerate(lines, 1))
            for index, body in enumerate(body for body in functions if body.path == path):
                self.digests[body] = digest([path, index, lines[body.first - 1 : body.last]])
                left = {at: line for at, line in left.items() if not body.first < at <= body.last} | {body.first: None}
            for test in (test for test in tests if test.lines.path == path):
                first, last = test.lines.first, test.lines.last
                above = list(takewhile(bytes.strip, reversed(lines[: first - 1])))  # its decorators
                self.digests[body_of(test)] = digest([test.id, above, lines[first - 1 : last]])
                # It leaves no trace, so that a push may add one.
                gap = len(list(takewhile(lambda line: not line.strip(), reversed(lines[: first - 1]))))
                left = {at: line for at, line in left.items() if not first - gap <= at <= last}
            rest[path] = list(left.values())
        self.rest = digest(sorted(rest.items()))
        self.all = digest(sorted(self.digests.values()))

    def entered_at(self, start: Lines) -> Lines | None:
        """The piece of a function that starts here. For one that is no piece, the next will do no harm."""
        return min(
            (body for body in self.digests if body.path == start.path and body.last >= start.first), default=None
        )


def _what_counts(
    head: GitTree, read: frozenset[str] | None, only_opened: tuple[str, ...]
) -> Iterator[tuple[str, object]]:
    """Of source and prose that the suite never opens, only the name. Any other file may be read unseen, as by C."""
    entries = head.entries()
    links = [path for path, about in entries.items() if about.startswith("120000")]
    if read is not None and any(f"{path}/".startswith(f"{link}/") for link in links for path in read):
        read = None
    for path, about in entries.items():
        is_idle = read is not None and path not in read and (path.endswith(only_opened) or path.startswith(".github/"))
        yield path, None if is_idle else about.split()[::2]
