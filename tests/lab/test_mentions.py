from reviewbot.lab.mentions import by_rarity, texts_of
from tests.support import sources


def test_a_tests_text_ends_where_the_next_begins():
    head = sources({}, {"test_a.py": "import a\nclass T:\n  def test_x(): '%f'\ndef test_y(): 2\n"}).head
    texts = texts_of(head, ["test_a.py::T::test_x", "test_a.py::test_y", "test_gone.py::test_z"])
    assert list(texts.values()) == ["(): '%f'\ndef ", "(): 2\n", ""]


def test_a_rare_mention_counts_most():
    assert by_rarity({"x": {"common", "rare"}, "y": {"common"}, "z": set()}) == {"x": 1.5, "y": 0.5, "z": 0}
