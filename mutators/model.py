"""What every language hands to the lab. Paths count from the repository's root, lines from 1, all at head."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True, order=True)
class Edit:
    """Replace the bytes `start:end` of a file at head. An edit of a path that is not there creates the file."""

    path: str
    start: int
    end: int
    text: bytes


Edits = tuple[Edit, ...]


@dataclass(frozen=True, order=True)
class Lines:
    path: str
    first: int
    last: int

    def contains(self, other: "Lines") -> bool:
        return self.path == other.path and self.first <= other.first and other.last <= self.last

    def overlaps(self, other: "Lines") -> bool:
        return self.path == other.path and self.first <= other.last and other.first <= self.last


@dataclass(frozen=True)
class ChangedFile:
    """`base` is None for an added file and `head` for a deleted one. The two paths differ after a rename."""

    path: str
    base_path: str
    base: bytes | None
    head: bytes | None


class Tree(Protocol):
    """The whole repository at one commit, read on demand."""

    def paths(self) -> Sequence[str]: ...

    def read(self, path: str) -> bytes | None: ...

    def load(self, paths: Collection[str]) -> None:
        """Prepare to read many files, which is far quicker than asking for them one by one."""

    def mentioning(self, words: Collection[str]) -> Sequence[str]:
        """The text files that hold any of these whole words."""


@dataclass(frozen=True)
class Sources:
    """One project's share of a change, in one language."""

    project: str  # its folder; "" for the root
    production: tuple[ChangedFile, ...]
    tests: tuple[ChangedFile, ...]  # test support too
    base: Tree
    head: Tree
    is_test: Callable[[str], bool]  # for any path, changed or not
    arid_calls: tuple[str, ...] = ()  # from the configuration: patterns on a callee's dotted name
    detects_races: bool = False  # the tests run under a race detector, so they can tell whether code takes a lock


@dataclass(frozen=True)
class Decision:
    """A branch, operand, arm, case, handler or filter, as an edit that takes it away sees it."""

    # These edits end the process, past any handler, as soon as the decision goes the way that it could not go with
    # the edit. Until then the code does what it does at head. So tests that stay green under them never take that side.
    tripwire: Edits
    untaken: str  # completes "No test ...", code in backticks: "takes this branch", "has `force` true where it counts"
    only_leaves: bool = False  # it is, or is part of, a guard whose branch does nothing but raise or leave
    option: Lines | None = None  # where the parameter is declared, if the decision is whether a call sets it


@dataclass(frozen=True)
class Site:
    """The smallest piece of changed production code that can be put back."""

    key: str  # unique in the change, and the same when lines move
    lines: Lines  # for deleted code, the line where it stood
    reach: Lines  # the revert can matter only to a test that runs one of these lines
    function: str  # dotted name of the enclosing definition; "" at the top level
    head_text: str  # "" for deleted code
    base_text: str  # "" for added code
    needs: tuple[str, ...] = ()  # keys of the sites that must be put back with this one
    arid: str | None = None  # why it is not worth a test, as a noun phrase: "a logging call"
    raises: str | None = None  # for an added guard, the error that its branch gives: "ValueError", or "error" in Go
    decision: Decision | None = None  # if the head is the old code and one more decision, which the revert takes away
    adds_branch: bool = False  # its new code has more branches, of any kind, than its old code
    drops_branch: bool = False  # it has fewer
    adds_own_call: bool = False  # its new code calls a function of the project that its old code does not call


@dataclass(frozen=True)
class Addition:
    """A new function, method, class or constant. It stays in place under every revert."""

    name: str  # dotted
    lines: Lines
    body: Lines | None  # runs when the function is called; None for anything else
    private: bool
    used_by_production: bool  # implicit uses count: an override, a special method, a registering decorator
    used_by_tests: bool
    used_without_sites: bool  # production code still reaches it with every site put back
    trivial: bool = False  # a function with nothing in it to get wrong: a stub, a getter, arid code
    only_through: tuple[str, ...] = ()  # the keys of the sites that lead to it, if no test and no other code does


MutantForm = Literal[
    "operand",  # of `and` or `or`, removed
    "branch",  # an `if` or `elif` that is never entered
    "else",  # an `else` or `finally` whose body is removed
    "case",  # of a `match`, `switch` or `select`, removed
    "handler",  # of an exception, removed
    "guard",  # the condition of an `if` or of a case, or a comprehension's filter, made always true
    "arm",  # of a conditional expression, never taken
    "jump",  # a `return`, `break` or `continue`, removed
    "statement",  # any other statement, removed
    "argument",  # of a call, removed
    "entry",  # an element or field of a literal, or one value of a case, removed
    "call",  # a call or a copy that passes its argument on, replaced by that argument
    "body",  # of a whole function, emptied; only in a sample
    "value",  # what is returned or stored, replaced by a wrong value of the right type; only in a sample
    "boundary",  # `<` for `<=` and the like
    "arithmetic",  # one of `+ - * /` swapped for another
    "null",  # a value replaced by the language's null
    "other",  # any other operator
]


@dataclass(frozen=True)
class Mutant:
    """One term removed from, or one operator changed in, added or changed code. Arid code has none."""

    key: str  # as for a site
    kind: Literal["term", "operator"]
    lines: Lines  # for a branch, all that goes with it
    reach: Lines
    function: str
    action: str  # completes "With ...", its code whole in backticks: "the operand `not force` removed"
    head_text: str
    new_text: str
    edits: Edits
    form: MutantForm
    decision: Decision | None = None  # the one that it takes away or fixes


@dataclass(frozen=True)
class Unanalysed:
    """Changed production code in this file does not parse or is past a limit, so nothing is known of it."""

    path: str
    reason: str  # prose that completes "It was not analysed: ..."


@dataclass(frozen=True)
class Analysis:
    sites: tuple[Site, ...]
    additions: tuple[Addition, ...]
    mutants: tuple[Mutant, ...]  # on one line, the most telling first
    revert: Callable[[Collection[Site]], Edits]  # these sites at once, with the imports and helpers that they need
    pinned: tuple[Site, ...] = ()  # no experiment puts these back, as tests or additions need them to compile
    bodies: tuple[Lines, ...] = ()  # of every outermost function in the changed production files
    unanalysed: tuple[Unanalysed, ...] = ()  # any of these leaves the review without a verdict
    caveats: tuple[str, ...] = ()  # what else was left out, and why


@dataclass(frozen=True)
class Check:
    """An assertion, or code plainly meant as one. It may stand in a helper that the test calls."""

    lines: Lines  # the check ran if one of these did
    text: str
    dead: str | None = None  # why it cannot be false, completing "The check ...": "is a tuple, which is always true"
    if_unreached: str | None = "never runs"  # the same for a check that did not run; None where that is by design
    advice: str = ""  # one sentence on what would bring it to life
    at_base: bool = False  # the test had this check at the merge base
    conditional: bool = False  # it stands in a branch, loop or callback that a passing run of the test can leave out


VALUES_FILE = b"@REVIEWBOT_VALUES_FILE@"


@dataclass(frozen=True)
class Repair:
    """A test rewritten to compare against a deep copy taken before the call. It is a guess until the lab proves it."""

    line: int  # of the check
    subject: str  # the expression that is copied
    edits: Edits
    # The same repair, which also appends the lines "before<TAB>value" and "after<TAB>value" for the subject to the
    # file whose path the lab writes in place of VALUES_FILE, each time the check has run. A line "same" follows
    # where both sides of the check, as it was written, hold one object that the test passed in.
    showing_values: Edits
    # Both sides are the test's own names for one object or a shallow copy, bound without production code.
    own_alias: bool = False
    at_base: bool = False


@dataclass(frozen=True)
class NewTest:
    """A test that the change adds or edits."""

    id: str  # "path::name" or "path::Class::name"; equals `defined_as` of the runner's tests
    lines: Lines  # from the line that names it; for an old Go test that only gained rows, the first of those
    checks: tuple[Check, ...]
    edited: bool = False  # it was there at the merge base
    hidden_checks: bool = False  # it calls code, other than production code, that may check and cannot be read
    unrunnable: str | None = None  # why nothing can run it, completing "The test ...": "is shadowed by line 30"
    unrunnable_at_base: bool = False
    mocked_subject: str | None = None  # the function that it both mocks and calls
    repairs: tuple[Repair, ...] = ()
    expects_errors: tuple[str, ...] = ()  # the errors that its checks demand, named as in `Site.raises`
    # It uses production code in a way that need not run a line of it: a constant, a class, a decorated name.
    reads_production: bool = False
    checks_an_absence: bool = False  # such as that an argument is left alone, or that no second object is made
    ignores_results_of: tuple[str, ...] = ()  # the bare names of the functions that it calls only for their effects
    # For a row of an old table that runs as a subtest, the id of the function that runs it. The row's `id` is then that
    # id, a slash and the subtest's name as Go rewrites it, and its `lines` are the row's, which may be at the top level
    # or in another file, and never run in the subtest. The function is a new test too only if more than rows changed.
    row_of: str | None = None

    @property
    def body(self) -> Lines:
        """Return its lines without the one that names it, which also runs when the file is loaded."""
        return Lines(self.lines.path, min(self.lines.first + 1, self.lines.last), self.lines.last)


RowsFate = Literal[  # what became of the rows of a test's table
    "kept",  # as far as is known
    "marked",  # one has kept its values and gained a mark, as for a skip
    "dropped",  # the test has lost only rows, and no new row shares a value with any of them
    "changed",  # so that a case's id, which may be its position, can now name another row
]


@dataclass(frozen=True)
class OldTest:
    """A test of the merge base that the change edits, deletes or marks, directly or through a table or a helper."""

    id: str  # of its definition at the merge base
    lines: Lines  # at the merge base
    successor: str | None = None  # the id of the same test at head, also if it was renamed, moved or put in a table
    removed: tuple[str, ...] = ()  # the checks, rows and values that it has lost, each as the smallest telling text
    added: tuple[str, ...] = ()  # those that its successor has in their place
    rows: RowsFate = "kept"


@dataclass(frozen=True)
class OldTests:
    tests: tuple[OldTest, ...] = ()
    edits: Edits = ()  # these give the head the merge base's tests and test support, under their old paths


class Mutators(Protocol):
    """What a language's package offers."""

    def analyse(self, sources: Sources) -> Analysis: ...

    def read_tests(self, sources: Sources) -> tuple[NewTest, ...]: ...

    def old_tests(self, sources: Sources) -> OldTests:
        """Return the tests whose old version may ask for more than the head's. One that only moved is none of them."""

    def sample(self, sources: Sources, ran: Mapping[str, Collection[int]]) -> tuple[Mutant, ...]:
        """Return mutants of the production functions that hold these lines at head, whether changed or not.

        Each function has its emptied body first, then wrong values, then the terms and operators of the lines that ran.
        """

    def switched_off(self, sources: Sources, tests: Collection[str]) -> frozenset[str]:
        """Return those of these skipped tests that no machine would run, as their skip has no condition.

        Each is the id of a definition at head, as in `NewTest.id`, or the path of a whole file.
        """

    def may_reach(
        self, sources: Sources, tests: Collection[str], spans: Collection[Lines]
    ) -> Mapping[str, frozenset[Lines]]:
        """Return, for each of these tests, the spans that it may run on a machine where it can run at all."""
