"""Renaming every private name and local variable changes no finding's kind or severity.

Each project is reviewed twice: with names that sound harmless, and with names that say nothing.
"""

from string import Template

import pytest

from tests.go_support import needs_go
from tests.support import Repo

HARMLESS = {
    "store": "_cache",
    "secret": "_token",
    "allowed": "_is_admin",
    "bound": "max_limit",
    "flag": "ok",
    "value": "fallback",
    "field": "cache",
    "check": "isValid",
}
PLAIN = {name: f"{'_' if word.startswith('_') else ''}q{index}" for index, (name, word) in enumerate(HARMLESS.items())}

DESK = """
class Desk:
    def __init__(self):
        self.$store, self.$secret, self.rooms = {"a": 1}, "k", ["a"]

    def $allowed(self, years):
        return years > 9

    def may_enter(self, years, $flag):
        return $flag or self.$allowed(years)

    def leave(self):
        self.$secret = None
        return True

    def forget(self, room):
        self.$store.pop(room, None)
        self.rooms.remove(room)
"""
TEST_DESK = """
from desk import Desk


def test_desk():
    desk = Desk()
    assert desk.may_enter(1, True)
    assert desk.leave()
    desk.forget("a")
    assert desk.rooms == []
"""
FARE = """
def fare(stops, $bound):
    $value = stops * 2
    return {}


def label(stops):
    $value = stops + 1
    return {}
"""
TEST_FARE = "from fare import fare, label\n\n\ndef test_fare():\n    assert (fare(2, 9), label(1)) == (4, '2 stops')\n"
GATE = """
package gate

type Gate struct{{ $field map[string]int }}

func $check(age int) bool {{ return age < 6 }}

func (g *Gate) Price(name string, age int) int {{
	$bound := 12
{}	return $bound
}}
"""
TEST_GATE = """
package gate

import "testing"

func TestPrice(t *testing.T) {
	g := Gate{map[string]int{"ann": 1}}
	if got := g.Price("ann", 30); got != 12 {
		t.Fatalf("got %d", got)
	}
}
"""
FREE = "\tdelete(g.$field, name)\n\tif $flag := $check(age); $flag {\n\t\t$bound = 0\n\t}\n"
MODULE = "module example.com/gate\n\ngo 1.22\n"
OLD_FARE = {"fare.py": FARE.format("$value", "'%d stops' % $value"), "test_fare.py": TEST_FARE}
NEW_FARE = {"fare.py": FARE.format("min($value, $bound)", "f'{$value} stops'")}


@pytest.mark.parametrize(
    ("base", "head", "title"),
    [
        pytest.param({"README": ""}, {"desk.py": DESK, "test_desk.py": TEST_DESK}, "feat: a desk", id="new code"),
        pytest.param(OLD_FARE, NEW_FARE, "fix: cap the fare", id="fix"),
        pytest.param(
            {"go.mod": MODULE, "gate.go": GATE.format(""), "gate_test.go": TEST_GATE},
            {"gate.go": GATE.format(FREE)},
            "Let infants in free",
            id="Go",
            marks=needs_go,
        ),
    ],
)
def test_names_decide_nothing(tmp_path, base, head, title):
    def findings(folder, names):
        files = [{path: Template(text).substitute(names) for path, text in side.items()} for side in (base, head)]
        return Repo(tmp_path / folder / "repo").change(*files, title).review("--jobs", "1").summary()

    with_harmless_names = findings("harmless", HARMLESS)

    assert with_harmless_names == findings("plain", PLAIN)
    assert any(severity != "note" for _, severity, _ in with_harmless_names)
