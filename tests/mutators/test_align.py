import random

from mutators.align import align, resemblance


def rows(old, new):
    return align(old.split(), new.split(), str, lambda one, other: resemblance(one, other))


def test_equal_siblings_pair_before_similar_ones():
    assert rows("ab", "abc ab") == [(None, "abc"), ("ab", "ab")]


def test_the_most_similar_sibling_is_the_counterpart():
    assert rows("x abcd y", "x azzz abcz y") == [("x", "x"), (None, "azzz"), ("abcd", "abcz"), ("y", "y")]


def test_siblings_with_nothing_in_common_do_not_pair():
    assert rows("a", "b") == [("a", None), (None, "b")]


def test_every_sibling_comes_once_and_in_order():
    chance = random.Random(1)
    for _ in range(300):
        old, new = (chance.choices(["a", "b", "ab", "bc", "d"], k=chance.randrange(8)) for _ in range(2))
        found = rows(" ".join(old), " ".join(new))
        assert [one for one, _ in found if one] == old
        assert [other for _, other in found if other] == new
