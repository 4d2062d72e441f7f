"""Random programs, and random changes to them."""

import ast
import random
import warnings

import pytest

from tests.mutators.python.changes import AnalysedChange

EXPRESSIONS = [
    *("g({}, {})", "g({}, k={})", "({}).h(k={}, j={})", "({} and {})", "({} or {} or {})", "(not {})", "({}) + ({})"),
    *("({}) < ({})", "[{}, {}]", "({}, {}, {})", "{{'k': {}, 'j': {}}}", "({} if {} else {})", "(lambda: {})"),
    *("[{} for x in ({}) if ({})]", "g(\n  {},  # why\n{},\n)", "a[{}]", "any(x for x in ({}))"),
]
LEAVES = ["a", "b", "a.c", "1", "'é'", "None", "True", "f'{a}è'", "'''x\n y'''"]
SIMPLE = ["a = {}", "b += {}", "g({})", "a.c = {}", "return {}", "raise E({})", "log.info({})", "g({}); h({})"]
COMPOUND = [
    *(["if {}:"], ["if {}:", "else:"], ["if {}:", "elif {}:"], ["if {}:", "elif {}:", "elif {}:", "else:"]),
    *(["for x in {}:"], ["while {}:", "else:"], ["with g({}) as b:"], ["try:", "finally:"], ["try:", "except E:"]),
    ["try:", "except E as e:", "except:", "else:", "finally:"],
]


class Writer:
    """Two writers with one seed write the same program, but where one of them strays."""

    def __init__(self, seed, straying):
        self.seed, self.straying = seed, straying

    def chance(self, place):
        strays = random.Random(f"{self.seed} {place} strays").random() < self.straying
        return random.Random(f"{self.seed} {place} {strays}")

    def fill(self, template, place, depth):
        return template.format(*(self.expression(f"{place}.{n}", depth) for n in range(3)))

    def expression(self, place, depth):
        chance = self.chance(place)
        if not depth or chance.random() < 0.5:
            return chance.choice(LEAVES)
        return self.fill(chance.choice(EXPRESSIONS), place, depth - 1)

    def block(self, place, indent):
        kept = [n for n in range(3) if self.chance(f"{place}?{n}").random() < 0.6] or [0]
        return "".join(self.statement(f"{place}/{n}", indent) for n in kept)

    def statement(self, place, indent):
        chance = self.chance(place)
        if len(indent) > 4 or chance.random() < 0.5:
            return f"{indent}{self.fill(chance.choice(SIMPLE), place, 2)}\n"
        text = ""
        for n, header in enumerate(chance.choice(COMPOUND)):
            is_inline = self.chance(f"{place}:{n}").random() < 0.2
            body = " " + self.statement(f"{place}-{n}", " " * 9).lstrip() if is_inline else None
            text += indent + self.fill(header, f"{place}!{n}", 1)
            text += body or "\n" + self.block(f"{place}-{n}", indent + "    ")
        return text

    def program(self):
        return "".join(f"def f{n}(a, b):\n{self.block(n, '    ')}" for n in range(2))


SAVED_AS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\r\n"), ("utf-8", "\r")]


def saved(text, seed):
    encoding, newline = SAVED_AS[seed % len(SAVED_AS)]
    text = ("# coding: latin-1\n" if encoding == "latin-1" else "") + text[: None if seed % 3 else -1]
    return text.replace("\n", newline).encode(encoding)


def syntax(data):
    with warnings.catch_warnings(action="ignore"):
        compile(data, "m.py", "exec")
    tree = ast.parse(data)
    for node in ast.walk(tree):
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                block[:] = [statement for statement in block if not isinstance(statement, ast.Pass)]
    for function in tree.body:
        if ast.unparse(function.body[-1:]) == "return None":
            function.body.pop()
    return ast.dump(tree)


@pytest.mark.parametrize("seed", range(40))
def test_every_edit_parses_and_all_reverts_give_the_base(seed):
    base, head = (saved(Writer(seed, straying).program(), seed) for straying in (0, 0.12))
    change, chance = AnalysedChange(base, head), random.Random(seed)
    encoding, newline = SAVED_AS[seed % len(SAVED_AS)]
    subsets = [[site] for site in change.sites] + [
        [site for site in change.sites if chance.random() < 0.5] for _ in range(4)
    ]
    tripwires = [owner.decision.tripwire for owner in (*change.sites, *change.mutants) if owner.decision]
    for chosen in [*map(change.analysis.revert, subsets), *(mutant.edits for mutant in change.mutants), *tripwires]:
        edited = change.edited(chosen)
        syntax(edited)
        assert not {"\r", "\n"} & set(edited.decode(encoding).replace(newline, ""))
        assert edited[:3] == head[:3]
    assert syntax(change.edited(change.analysis.revert(change.sites))) == syntax(base)


@pytest.mark.parametrize("seed", range(8))
def test_a_mutant_changes_only_its_own_lines_and_none_is_made_twice(seed):
    head = Writer(seed, 0).program().encode()
    change = AnalysedChange({}, head)
    lines = head.splitlines(keepends=True)
    results = [change.edited(mutant.edits) for mutant in change.mutants]
    assert len(set(results) - {head}) == len(results)
    for mutant, edited in zip(change.mutants, results, strict=True):
        first, last = min(mutant.lines.first, mutant.reach.first), max(mutant.lines.last, mutant.reach.last)
        for text in [edited, change.edited(mutant.decision.tripwire)] if mutant.decision else [edited]:
            assert text.startswith(b"".join(lines[: first - 1]))
            assert text.endswith(b"".join(lines[last:]))


@pytest.mark.parametrize("seed", range(20))
def test_a_reformatted_copy_has_no_site(seed):
    text = Writer(seed, 0).program()
    for head in (text, saved(text, seed), ast.unparse(ast.parse(text))):
        change = AnalysedChange(text.encode(), head)
        assert (change.sites, change.mutants, change.analysis.caveats) == ((), (), ())
