"""A description may claim to add or remove a name, or to add tests. The two trees show whether it does."""

import re
from collections.abc import Iterator

from reviewbot.change.model import Change
from reviewbot.change.tree import GitTree
from reviewbot.model.change import Claim

_MOST_CLAIMS = 30
_NAME = r"`[A-Za-z_][\w.]*(?:\(\))?`"
_NOUN = r"(?:(?:an?|the|new|unused|old|deprecated|private|helper|function|method|class|type|constant)s? )*"
_SUBJECT = r"(?:^|(?<=[.;:!] ))[\s*-]*(?:(?:this|the) (?:pr|pull request|change|commit|patch) |it |i |we )?(?:also )?"
# A claim opens its sentence and has the names as its whole object: "removes `x` from the list" is none.
_NAMES = re.compile(
    rf"{_SUBJECT}(?:(?P<adds>add(?:s|ed)?|introduce[sd]?)|remove[sd]?|delete[sd]?) {_NOUN}"
    rf"(?P<names>{_NAME}(?:(?:, and|,| and) {_NOUN}{_NAME})*)(?P<rest>[^.;\n]*)",
    re.IGNORECASE | re.MULTILINE,
)
_PLAIN_END = re.compile(r"\s*(?:helpers?|functions?|methods?|class(?:es)?)?\s*(?:$|,|\(|(?:which|that|and|since|as)\b)")
_TESTS = re.compile(
    rf"{_SUBJECT}(?:add(?:s|ed)?|includes?) (?:(?:an?|some|new|more|unit|regression) )*"
    r"tests?(?= for| to| that|[.,]|\s*$)",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_PROSE = re.compile(r"```.*?```|<!--.*?-->|^[ \t]*(?:>|[*-] \[[ xX]\])[^\n]*", re.DOTALL | re.MULTILINE)


def claims(change: Change, touches_tests: bool) -> Iterator[Claim]:
    prose = _prose(change)
    for adds, name in _claimed_names(prose)[:_MOST_CLAIMS]:
        word = name.rpartition(".")[2] or name
        if adds:
            is_there = bool(change.head.mentioning([word])) or any(name in path for path in change.paths)
            yield Claim("adds", name, holds=is_there)
        else:
            yield Claim("removes", name, holds=not _is_still_there(change, word))
    if _TESTS.search(prose):
        yield Claim("tests", "", holds=touches_tests or _touches_doctests(change))


def _prose(change: Change) -> str:
    """Return the description without its code blocks, comments, quotations and check lists."""
    if description := change.target.description:
        text = f"{description.title}\n{description.body}"
    else:
        # Only the last commit counts, since it may undo what an earlier one did.
        text = next(reversed(change.messages.values()), "")
    return _NOT_PROSE.sub("", text.replace("\r\n", "\n"))


def _claimed_names(prose: str) -> list[tuple[bool, str]]:
    """List each name that the prose claims once, after True if it is added and False if it is removed."""
    claimed = []
    for sentence in _NAMES.finditer(prose):
        adds = bool(sentence["adds"])
        if adds or _PLAIN_END.match(sentence["rest"]):
            claimed += [(adds, name.strip("`()")) for name in re.findall(_NAME, sentence["names"])]
    return list(dict.fromkeys(claimed))


def _touches_doctests(change: Change) -> bool:
    return any(b">>> " in (change.head.read(path) or b"") for path in change.paths)


def _is_still_there(change: Change, word: str) -> bool:
    """Tell whether the head still defines a name, and uses it no less often than the merge base did."""

    def occurrences(tree: GitTree, pattern: str) -> int:
        paths = tree.mentioning([word])
        tree.load(paths)
        return sum(len(re.findall(pattern.encode(), tree.read(path) or b"")) for path in paths)

    use = rf"\b{re.escape(word)}\b"
    definition = rf"(?m)(?:\b(?:def|class|func|type|var|const) +(?:\([^)]*\) *)?{use}|^{use} *=)"
    if not occurrences(change.head, definition):
        return False
    return occurrences(change.head, use) >= occurrences(change.base, use)
