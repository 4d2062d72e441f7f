import subprocess
import sys

import pytest

from tests.support import Repo

CODE = {
    "shipping": """
        FREE_FROM = 50


        def shipping(total):
            if total >= FREE_FROM:
                return 0
            return 5
        """,
    "unrun": """
        def _clamped(number):
            return max(number, 0)


        def below(number: int):
            return _clamped(number - 1)
        """,
    "guard": """
        def half(number):
            if number < 0:
                raise ValueError("negative")
            return number // 2
        """,
    "documented": '''
        def is_adult(age):
            """
            >>> is_adult(3), is_adult(40)
            (False, True)
            """
            return age >= 18
        ''',
    "card": """
        class Card:
            def __init__(self, stamps):
                self._stamps = stamps

            def price(self):
                return 0 if self._stamps > 8 else 3
        """,
    "greeting": """
        async def greet(name, shout=False):
            return name.upper() if shout else name
        """,
    "basket": """
        class Basket:
            def add(self, item):
                self.last = item
                return True
        """,
    "typed": """
        def size(text: str):
            return 0 if text is None else len(text)
        """,
    "crashing": """
        def share(parts):
            print(parts)
            return 1 // (parts - 50) if parts >= 50 else 7
        """,
    "defensive": """
        def shouts(word):
            return word != "" and word[0] == "A"
        """,
    "stamped": """
        import os


        class Card:
            def __init__(self, stamps):
                self._key = len(os.environ.get("SECRET_KEY", "dev")) * (stamps >= 18)
        """,
    "strict": """
        def checked(word):
            if word != "ok" and word[0] == "o":
                raise ValueError(word)
            return word
        """,
    "fenced": """
        import os


        def keep(size):
            if size == 50:
                open(os.environ["MARKER"] + str(size), "w").close()
            return size >= 50
        """,
    "dated": """
        import datetime


        def label(age):
            return datetime.datetime.now().year if age >= 18 else 0
        """,
    "signed": """
        import os

        KEY = os.environ.get("SECRET_KEY", "dev")


        def sign(number):
            return number + len(KEY) if number >= 18 else 0
        """,
    "lucky": """
        import random


        def draw(age):
            return random.random() < 0.999 if age >= 18 else False
        """,
}
FILES = {
    **{f"{name}.py": text for name, text in CODE.items()},
    "pytest.ini": "[pytest]\nfilterwarnings = error\naddopts = --doctest-modules -p pytest_asyncio.plugin\n"
    "asyncio_default_fixture_loop_scope = function\n",
    "ruff.toml": "line-length = 60\n[lint]\nselect = ['I']\n",
    "tests/test_all.py": """
        import unittest

        import pytest

        import crashing
        import dated
        import defensive
        import fenced
        import lucky
        import signed
        import stamped
        import strict
        import typed
        from basket import Basket
        from card import Card
        from greeting import greet
        from guard import half
        from shipping import shipping


        @pytest.mark.parametrize(
            "total, cost",
            [
                (10, 5),
                (90, 0),
            ],
        )
        def test_shipping(total, cost):
            assert shipping(total) == cost


        @pytest.fixture
        def card():
            return Card(20)


        def test_card(card):
            assert card.price() == 0


        @pytest.mark.asyncio
        async def test_greet():
            assert await greet("al") == "al"


        def test_basket():
            basket = Basket()
            assert basket.add("pear")


        def test_others():
            assert typed.size("a") == 1
            assert crashing.share(3) == 7
            assert crashing.share(51) == 1
            assert not fenced.keep(10) and fenced.keep(90)
            assert dated.label(3) == 0 and dated.label(40) > 2000
            assert signed.sign(3) == 0 and signed.sign(40) > 40


        def test_stamped():
            card = stamped.Card(40)
            assert isinstance(card, stamped.Card)


        def test_shouts():
            assert defensive.shouts("Al")
            assert not defensive.shouts("al")


        def test_checked():
            assert strict.checked("ok") == "ok"
            with pytest.raises(ValueError):
                strict.checked("oh")


        def test_lucky():
            assert lucky.draw(3) is False
            lucky.draw(40)


        class HalfTest(unittest.TestCase):
            def test_half(self):
                self.assertEqual(half(8), 4)
        """,
}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("missing")
    repo = Repo(folder / "repo").change({"README.md": "Hello\n"}, FILES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MARKER", str(folder / "marker"))
        patch.delenv("SECRET_KEY", raising=False)
        return repo, repo.review("--no-cache", "--jobs", "2")


def added_for(reviewed, module):
    (fix,) = [finding["fix"] for finding in reviewed[1].findings() if finding["path"] == f"{module}.py"]
    return "".join(line[1:] for line in fix.splitlines(keepends=True)[3:] if line.startswith("+"))


def effects_in(reviewed, module, action=""):
    survivors = [run for run in reviewed[1].report["experiments"] if run["outcome"] in ("survived", "uncovered")]
    return {run["effect"]["name"] for run in survivors if run["path"] == f"{module}.py" and action in run["action"]}


@pytest.mark.parametrize(
    ("module", "added"),
    [
        ("shipping", "        (50, 0),\n"),
        ("guard", "        with self.assertRaises(ValueError):\n            half(-"),
        ("documented", "from documented import is_adult\n\n\ndef test_is_adult_with_"),
        ("card", "def test_price_with_stamps_8():\n    card = Card(8)\n    assert card.price() == 3\n"),
        ("greeting", 'asyncio\nasync def test_greet_with_shout():\n    assert await greet("al", shout=True) == "AL"\n'),
    ],
)
def test_the_missing_test_is_written_in_the_style_of_the_one_that_was_varied(reviewed, module, added):
    assert added in added_for(reviewed, module)


def test_a_test_that_already_sees_the_difference_gains_a_check(reviewed):
    assert added_for(reviewed, "basket") == '    assert basket.last == "pear"\n'


def test_a_new_function_that_no_test_runs_gets_a_first_test_which_reaches_its_helper_too(reviewed):
    assert "assert below(" in added_for(reviewed, "unrun")
    assert effects_in(reviewed, "unrun", "max(") == {"example"}


def test_an_input_that_breaks_a_declared_type_is_no_example(reviewed):
    assert effects_in(reviewed, "typed", "always") == {"one-sided"}


def test_an_input_that_only_crashes_the_head_is_no_example(reviewed):
    assert effects_in(reviewed, "crashing", "boundary") == {"same"}


def test_a_variation_that_writes_outside_its_copy_is_stopped(reviewed):
    assert not (reviewed[0].root.parent / "marker50").exists()
    assert effects_in(reviewed, "fenced", "boundary") == {"same"}


def test_a_test_that_draws_random_numbers_gives_no_example(reviewed):
    assert "example" not in effects_in(reviewed, "lucky", "boundary")


@pytest.mark.parametrize("module", ["dated", "signed"])
def test_a_value_that_hangs_on_the_clock_or_a_secret_is_an_example_but_is_not_pinned(reviewed, module):
    assert effects_in(reviewed, module, "boundary") == {"example"}
    fixes = [finding["fix"] or "" for finding in reviewed[1].findings() if finding["path"] == f"{module}.py"]
    assert "(18)" not in "".join(fixes)


def test_with_every_fix_applied_the_suite_passes_and_so_does_the_formatter(reviewed):
    repo, _ = reviewed
    applied = repo.reviewbot("fix", "--report", repo.root.parent / "report.json")
    assert applied.returncode == 0
    assert "clashes" not in applied.stdout
    for command in (["pytest"], ["ruff", "format", "--diff", "tests"], ["ruff", "check", "tests"]):
        done = subprocess.run([sys.executable, "-m", *command], cwd=repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("module", "operand", "is_settled"), [("defensive", 'word != ""', False), ("strict", 'word[0] == "o"', True)]
)
def test_an_operand_that_only_wards_off_a_crash_is_not_settled(reviewed, module, operand, is_settled):
    action = f"the operand `{operand}` removed"
    rows = [row for finding in reviewed[1].findings() for row in finding["survivors"] if row["action"] == action]
    assert effects_in(reviewed, module, action) == {"example"}
    assert [row["settled"] for row in rows] == [is_settled]


def test_private_state_that_no_check_could_pin_is_neither_an_example_nor_the_same(reviewed):
    assert effects_in(reviewed, "stamped", "boundary") == {"unknown"}
