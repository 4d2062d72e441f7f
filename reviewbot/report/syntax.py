"""Source is cut into coloured pieces here, for the HTML page."""

from collections.abc import Sequence

from pygments.lexers import get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

Pieces = list[tuple[str, str]]  # of one line: a class of the style sheet or "", and the text

_CLASSES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
}
_MOST_CHARACTERS = 300_000  # about a second's work


def coloured(path: str, lines: Sequence[str]) -> list[Pieces]:
    """Cut each line into pieces. The lines are read together, since a string or a comment may span several."""
    text = "\n".join(lines) + "\n"
    plain = [[("", line)] for line in lines]
    if len(text) > _MOST_CHARACTERS:
        return plain
    try:
        lexer = get_lexer_for_filename(path)
    except ClassNotFound:
        return plain
    found: list[Pieces] = [[]]
    for _, token, value in lexer.get_tokens_unprocessed(text):
        name = next((name for kind, name in _CLASSES.items() if token in kind), "")
        for index, piece in enumerate(value.split("\n")):
            if index:
                found.append([])
            if piece:
                found[-1].append((name, piece))
    # Some lexers drop or add text, and the page must show the source as it is.
    return found[:-1] if ["".join(piece for _, piece in line) for line in found[:-1]] == list(lines) else plain
