from reviewbot.change.suppressions import suppressors
from tests.support import sources

BASE = "a = 1  # pragma: no mutate\n"
HEAD = """
a = 1  # pragma: no mutate
if a:  # reviewbot: ignore only on Windows
    b = 2

    c = 3
d = "# reviewbot: ignore in a string"
# reviewbot: ignore tuned by hand
@cache
def f(
    x,
):
    return x
e = 5
"""


def test_a_comment_covers_its_line_or_the_block_that_it_opens():
    found = suppressors(sources({"a.py": BASE}, {"a.py": HEAD}))

    assert [(comment.covers.first, comment.covers.last, comment.reason, comment.new) for comment in found] == [
        (1, 1, "", False),
        (2, 5, "only on Windows", True),
        (7, 12, "tuned by hand", True),
    ]
