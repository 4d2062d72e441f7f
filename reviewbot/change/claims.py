"""What a description says that the change does, checked against the two trees."""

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
    description = change.target.description
    # Without a description only the last commit speaks: a later one may undo what an earlier one did.
    text = f"{description.title}\n{description.body}" if description else next(reversed(change.messages.values()), "")
    prose = _NOT_PROSE.sub("", text.replace("\r\n", "\n"))
    said = {
        (bool(found["adds"]), name.strip("`()")): None
        for found in _NAMES.finditer(prose)
        if found["adds"] or _PLAIN_END.match(found["rest"])
        for name in re.findall(_NAME, found["names"])
    }
    for adds, name in list(said)[:_MOST_CLAIMS]:
        word = name.rpartition(".")[2] or name
        if adds:
            yield Claim(
                "adds", name, bool(change.head.mentioning([word])) or any(name in path for path in change.paths)
            )
        else:
            yield Claim("removes", name, not _is_still_there(change, word))
    if _TESTS.search(prose):
        yield Claim(
            "tests", "", touches_tests or any(b">>> " in (change.head.read(path) or b"") for path in change.paths)
        )


def _is_still_there(change: Change, word: str) -> bool:
    def occurrences(tree: GitTree, pattern: str) -> int:
        paths = tree.mentioning([word])
        tree.load(paths)
        return sum(len(re.findall(pattern.encode(), tree.read(path) or b"")) for path in paths)

    anywhere = rf"\b{re.escape(word)}\b"
    defined = rf"(?m)(?:\b(?:def|class|func|type|var|const) +(?:\([^)]*\) *)?{anywhere}|^{anywhere} *=)"
    return bool(occurrences(change.head, defined)) and occurrences(change.head, anywhere) >= occurrences(
        change.base, anywhere
    )
