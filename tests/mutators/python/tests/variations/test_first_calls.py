import re

import pytest

from mutators.examples import Start, Target, Variation
from mutators.model import Lines
from mutators.python import example_writer
from tests.support import as_bytes, sources

CODE = """
    def fare(stops, child=False):
        return stops

    def night_fare(stops, zone: str, child=False):
        return stops

    def mystery(thing):
        return thing

    def _helper(stops):
        return stops

    class Ticket:
        def __init__(self, stops):
            self.stops = stops

        def __str__(self):
            return self.describe(object())

        def price(self, tax):
            return tax

        def refund(self, tax):
            return -tax

        @property
        def is_long(self):
            return self.stops > 9

        def __len__(self):
            return self.stops

    class Pass(Ticket):
        def __init__(self, stops, days: int):
            self.days = days

        def describe(self, style):
            return style
    """
TESTS = """
    from fares import Ticket, fare

    def test_it():
        assert fare(4, child=True) == 4
        ticket = Ticket(7)
        assert ticket.price(2) == 2
    """


def first_calls(function):
    """The statements of each variation that is made for a function of `CODE`, as one line."""
    lines = as_bytes(CODE).decode().splitlines()
    line = max(at for at, text in enumerate(lines, 2) if f"def {function.rpartition('.')[2]}(" in text)
    test = "test_fares.py::test_it"
    writer = example_writer(sources({}, {"fares.py": CODE, "test_fares.py": TESTS}), {test: test})
    target = Target(Lines("fares.py", line, line), function, "", "", is_never_called=True)
    variations = writer.variations(target, [Start(Variation(test), (), ())], 40)
    return [" ".join(re.sub(r"_reviewbot\.\w+", "", variation.changes[0][1]).split()) for variation in variations]


@pytest.mark.parametrize(
    ("function", "call"),
    [
        ("night_fare", "night_fare(4, 'a', child=True)"),
        ("Ticket.refund", "ticket.refund(2)"),
        ("Ticket.is_long", "(ticket.is_long)"),
        ("Ticket.__len__", "len(ticket)"),
        ("Pass.__init__", "ticket = Pass(7, 1)"),
        ("Pass.describe", "str(Pass(7, 1))"),
    ],
)
def test_a_new_function_is_called_with_what_tests_give_its_neighbours(function, call):
    assert any(call in text.replace('"', "'") for text in first_calls(function))


@pytest.mark.parametrize("function", ["mystery", "_helper"])
def test_no_call_is_made_of_a_private_function_or_with_an_argument_of_which_nothing_is_known(function):
    assert first_calls(function) == []
