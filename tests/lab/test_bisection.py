import random

from reviewbot.lab.bisection import bisect, largest, smallest


def test_exactly_the_needed_items_are_found():
    chance = random.Random(1)
    for _ in range(200):
        items = list(range(chance.randrange(1, 20)))
        needed = set(chance.sample(items, chance.randrange(1, min(len(items), 4) + 1)))
        assert smallest(items, needed.issubset) == sorted(needed)


def test_an_item_that_only_a_spare_one_needs_is_dropped_too():
    def suffices(items):
        return "culprit" in items and ("needed" in items or "spare" not in items)

    assert smallest(["spare", "culprit", "needed"], suffices) == ["culprit"]


def test_of_two_items_that_exclude_each_other_the_earlier_is_kept():
    assert largest(range(6), lambda items: not {1, 4} <= set(items)) == [0, 1, 2, 3, 5]


def test_one_bad_item_among_many_costs_few_attempts_and_only_its_own_answer():
    attempts = []

    def attempt(items):
        attempts.append(items)
        return None if 40 in items else items

    assert bisect(range(64), attempt) == [*range(40), *range(41, 64)]
    assert len(attempts) == 13
