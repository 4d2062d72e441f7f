import pytest

from reviewbot.lab.effects.incidental import incidental_in_text
from reviewbot.runners.observing import Value


@pytest.mark.parametrize(
    ("one", "two", "expected"),
    [
        ("a = 1\n", "a=1", "white space"),
        ("An e-mail adress is required.", "An e-mail address is required.", "wording"),
        ("Not allowed.", "Dogs are not allowed while the terns nest.", "wording"),
        ("Not allowed.", "XXNot allowed.XX", "wording"),
        ("could not opne the file", "could not open the file", "wording"),
        ("usage\nTry it again.", "usage\nTry once more.", "wording"),
        ("You have 3 tries left.", "You have 4 tries left.", None),
        ("Good morning, Ada!", "Good morning, None!", None),
        ("3 days ago", "3 days from now", None),
        ("SELECT name FROM users WHERE age AND size", "SELECT name FROM users WHERE age OR size", None),
        ("active", "inactive", None),
        ("SELECT name\nFROM users", "select name\nfrom users", "wording"),
        ("SELECT name FROM Ada", "select name from ada", None),
        ("git branch -d -f topic", "git branch -D -F topic", None),
        ("DE AD BE EF", "de ad be ef", None),
        ("Jan 5 10:00 PM", "Jan 5 10:00 pm", None),
        ("GET", "get", None),
    ],
)
def test_texts_are_told_apart_by_value(one, two, expected):
    assert incidental_in_text(one, two, [Value("text", "'ada'", "ada")]) == expected
