"""Survivors with no proof that they change behaviour. The scripted runner observes nothing, so they get none."""

from textwrap import indent

import pytest

from tests import scripted

# By name: the body at the merge base, the body at head, and whether it is reported.
SITES = {
    "keys": ("return 'k' in o.table.keys()", "return 'k' in o.table", False),
    "ternary": ("return 1 if o.n else 2", "if o.n:\n    return 1\nelse:\n    return 2", False),
    "formatted": ("return '%s: %r' % (o.n, o.text)", "return f'{o.n}: {o.text!r}'", False),
    "named": ("return o.n * (o.n + 1)", "after = o.n + 1\nreturn o.n * after", False),
    "inverted": (
        "if o.n != 1:\n    o.n = abs(o.n)\nreturn 0",
        "if o.n == 1:\n    return 0\no.n = abs(o.n)\nreturn 0",
        False,
    ),
    "clamp": ("n = o.n - 1\nif n < 1:\n    n = 1\nreturn n", "n = max(o.n - 1, 1)\nreturn n", False),
    "clamped": ("return o.n - 1", "return max(o.n - 1, 1)", True),
    "dropped": ("if o.n is None:\n    return 0\nreturn o.n", "return o.n", False),
    "fast_path": ("return sorted(o.rows)", "if not o.rows:\n    return []\nreturn sorted(o.rows)", False),
    "unrun_respelt": (
        "if o.flag:\n    return '%s!' % o.n\nreturn 0",
        "if o.flag:\n    return f'{o.n}!'\nreturn 0",
        False,
    ),
    "wrapped": ("return o.text", "return o.text.strip()", True),
    "copied": ("o.rows = o.rows", "o.rows = o.rows[:]", True),
    "limit": ("return min(o.n, 60)", "return min(o.n, 30)", True),
    "compared": ("return o.n > 9", "return o.n >= 9", True),
    "guarded": ("return o.n", "if o.n < 0:\n    return 0\nreturn o.n", True),
    "unrun": (
        "if o.flag:\n    return o.text.lwer()\nreturn 0",
        "if o.flag:\n    return o.text.lower()\nreturn 0",
        True,
    ),
}
# By name: the body of a new function, what it returns, and how many findings it gets.
TERMS = {
    "none_check": ("return o.text is not None and o.text == 'b'", False, 0),
    "type_check": ("return isinstance(o.text, str) and o.text == 'b'", False, 0),
    "fallback": ("return list(o.text or ())", ["a"], 0),
    "way_out": ("if not o.rows:\n    return []\nreturn o.rows * 2", [], 0),
    "edge": ("return o.n > 0", True, 0),
    "order": ("return o.n > len(o.text)", True, 0),
    "label": ("return len(dict.fromkeys('ab', 'name'))", 2, 0),
    "impossible": ("if o.flag:\n    raise AssertionError\nreturn 1", 1, 0),
    "refusal": ("if o.flag:\n    raise ValueError\nreturn 1", 1, 1),
    "alternative": ("return o.text == 'a' or o.text == 'b'", True, 1),
    "threshold": ("return o.n >= 50", False, 1),
    "computed": ("return o.n >= pow(o.n, 2)", False, 0),
    "cases": ("".join(f"if o.n == {n}:\n    return {n}\n" for n in range(11, 17)) + "return 'x'", "x", 4),
}
OBJECT = "class Box:\n    n, text, flag, rows, table = 5, 'a', False, [], {}\n"


def module(body):
    return f"def f(o):\n{indent(body, '    ')}\n"


def suite(checks):
    return OBJECT + "".join(
        f"\n\ndef test_{name}():\n    import {name}\n    {check}\n" for name, check in checks.items()
    )


def reported(review, name):
    return [finding for finding in review.findings() if finding["path"] == f"{name}.py"]


def of_sites(sites, intent="other"):
    base, head = ({f"{name}.py": module(case[side]) for name, case in sites.items()} for side in (0, 1))
    tests = suite({name: f"{name}.f(Box())" for name in sites})
    return scripted.review({**base, "test_all.py": tests}, head, intent)


@pytest.fixture(scope="module")
def sites():
    return of_sites(SITES)


@pytest.fixture(scope="module")
def terms():
    head = {f"{name}.py": module(body) for name, (body, _, _) in TERMS.items()}
    tests = suite({name: f"assert {name}.f(Box()) == {result!r}" for name, (_, result, _) in TERMS.items()})
    return scripted.review({}, {**head, "test_all.py": tests})


@pytest.mark.parametrize("name", SITES)
def test_a_loose_site_is_reported_if_it_adjusts_the_code_and_not_if_it_rewrites_it(sites, name):
    assert len(reported(sites, name)) == SITES[name][2]


@pytest.mark.parametrize("name", TERMS)
def test_a_surviving_mutant_is_reported_if_it_most_likely_matters(terms, name):
    assert len(reported(terms, name)) == TERMS[name][2]


def test_a_finding_names_the_lines_that_it_stands_for(terms):
    assert "`cases.py:10` and `cases.py:12`" in reported(terms, "cases")[-1]["message"]


def test_a_small_change_that_adds_a_test_means_a_difference_so_its_rewrites_are_reported():
    base = {"half.py": module("return int(o.n / 2)"), "test_old.py": suite({"half": "half.f(Box())"})}
    head = {"half.py": module("return round(o.n / 2)")}
    assert scripted.review(base, head).findings("unguarded-change") == []

    head["test_new.py"] = suite({"half": "assert half.f(Box()) == 2"})
    assert len(scripted.review(base, head).findings("unguarded-change")) == 1


def test_code_that_only_moved_gets_no_finding_but_a_copy_does():
    guard = "if {0}.flag:\n    raise ValueError\n"
    helper = f"\n\ndef check(box):\n{indent(guard.format('box'), '    ')}"
    base = {
        "lib.py": module(guard.format("o") + "return o.n"),
        "test_lib.py": suite({"lib": "assert lib.f(Box()) == 5"}),
    }
    moved = module("check(o)\nreturn o.n") + helper
    copied = module(guard.format("o") + "check(o)\nreturn o.n") + helper

    assert scripted.review(base, {"lib.py": moved}).findings("untested-term") == []
    assert len(scripted.review(base, {"lib.py": copied}).findings("untested-term")) == 1


def test_an_if_turned_into_an_expression_is_not_reported_even_in_a_small_fix():
    base = module("if o.flag:\n    return o.text\nreturn o.n") + "\n\nSTEP = 1\n"
    head = module("return o.text if o.flag else o.n") + "\n\nSTEP = 2\n"
    tests = suite({"lib": "assert lib.f(Box()) * lib.STEP == 10"})
    assert scripted.review({"lib.py": base}, {"lib.py": head, "test_lib.py": tests}, "fix").findings() == []


def test_code_that_only_a_skipped_new_test_would_reach_is_left_to_the_caveat(repo):
    head = module("if o.flag:\n    return o.n + 1\nreturn o.n")
    skipped = "import pytest, lib\n\n\ndef test_flag():\n    assert lib.f(pytest.importorskip('not_installed'))\n"
    base = {"lib.py": module("return o.n"), "test_lib.py": suite({"lib": "lib.f(Box())"})}
    assert len(scripted.review(base, {"lib.py": head}).findings()) == 1

    review = repo.change(base, {"lib.py": head, "test_flag.py": skipped}).review()
    assert review.findings() == []
    assert "test_flag" in " ".join(review.report["caveats"])


def test_one_finding_says_that_no_test_reaches_part_of_a_function():
    base = module("try:\n    return int(o.n)\nexcept KeyError:\n    pass\nreturn 0")
    head = base.replace("KeyError", "ValueError").replace(
        "pass", "o.n = o.text or o.rows\n        o.text = o.flag and o.n"
    )
    review = scripted.review({"lib.py": base, "test_lib.py": suite({"lib": "lib.f(Box())"})}, {"lib.py": head})
    assert {finding["kind"] for finding in review.findings()} == {"unguarded-change"}


def chosen(*names):
    return {name: SITES[name] for name in names}


def test_a_small_fix_answers_for_a_deletion_but_not_for_a_respelling():
    review = of_sites(chosen("dropped", "named"), "fix")
    assert review.summary() == [("unguarded-change", "major", "dropped.py:2")]


def test_a_fix_that_looks_like_a_respelling_is_still_a_fix():
    review = of_sites({"mean": ("return o.n + 0 * 1", "return (o.n + 0) * 1")}, "fix")
    assert review.summary() == [("unguarded-change", "major", "mean.py:2")]


def test_a_change_that_mostly_rewrites_is_taken_for_a_refactor():
    review = of_sites(chosen("keys", "ternary", "formatted", "wrapped"))
    assert review.findings() == []


def test_a_refactor_gets_a_note_only_for_what_it_adjusts_and_no_test_runs():
    review = of_sites(chosen("keys", "wrapped", "guarded"), "refactor")
    assert review.summary() == [("unguarded-change", "note", "guarded.py:2")]


def test_one_edit_in_many_places_is_one_finding():
    review = of_sites(dict.fromkeys(["one", "two", "three"], SITES["wrapped"]))
    (finding,) = review.findings()
    assert len(finding["experiments"]) == 3
