import random

from reviewbot.lab.smallest import smallest


def test_exactly_the_needed_items_are_found():
    chance = random.Random(1)
    for _ in range(200):
        items = list(range(chance.randrange(1, 20)))
        needed = set(chance.sample(items, chance.randrange(1, min(len(items), 4) + 1)))
        assert sorted(smallest(items, needed.issubset)) == sorted(needed)
