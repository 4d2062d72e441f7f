"""What holds for any change, tried on seeded random programs."""

import random
import re

import pytest

from mutators.go import analyse, read_tests
from mutators.go.syntax.nodes import shape
from mutators.go.syntax.source import Source
from tests.go_support import needs_go
from tests.mutators.go.changes import change, closure, compiler_errors, edited

SEEDS = range(25)


class Program:
    """Draws from two generators. Versions that share the first differ only where the second steps in."""

    def __init__(self, seed, version):
        self.shared, self.own = random.Random(seed), random.Random(f"{seed}/{version}")

    def pick(self, *options):
        usual = self.shared.choice(options)
        return self.own.choice(options) if self.own.random() < 0.12 else usual

    def number(self):
        return self.pick("a", "b", "a + 1", "b * 2", 'len("é")', "use(T{A: a})", "use(T{A: a, B: b})", "bits.Len(3)")

    def condition(self):
        first, second = f"{self.number()} < b", f"a != {self.number()}"
        return self.pick(first, second, f"{first} && {second}", f"{first} || {second}")

    def statement(self, depth):
        kind = self.shared.randrange(6 if depth else 2)
        if kind < 2:
            value = self.number()
            return self.pick(f"a = {value}", f"b += {value}", "a++", f"defer use(T{{B: {value}}})", "")
        one, other = self.block(depth - 1), self.block(depth - 1)
        if kind == 2:
            return f"if {self.condition()} {{\n{one}\n}}" + self.pick("", f" else {{\n{other}\n}}")
        if kind == 3:
            return f"switch a {{\ncase 1:\n{one}\n" + self.pick("", f"case 2:\n{other}\n", f"default:\n{other}\n") + "}"
        if kind == 4:
            return f"for range {self.number()} {{\n{one}\n}}"
        return f"{{\nx := {self.number()}\n{one}\nb = x\n}}"

    def block(self, depth):
        return "\n".join(self.statement(depth) for _ in range(self.shared.randint(1, 3)))

    def text(self):
        code = f"func F(a, b int) int {{\n{self.block(2)}\nreturn {self.number()}\n}}\n"
        imports = 'import "math/bits"\n' if "bits." in code else ""
        return f"package p\n{imports}type T struct{{ A, B int }}\nfunc use(T) int {{ return 0 }}\n{code}"


def versions(seed, newline="\n"):
    # The comment is Latin-1, which must come through untouched.
    texts = (Program(seed, version).text().replace("\n", newline).encode() + b"// \xe9" for version in (0, 1))
    return change(*({"p.go": text} for text in texts))


def all_edits(analysis):
    yield from (analysis.revert(closure(analysis, [site])) for site in analysis.sites)
    yield from (mutant.edits for mutant in analysis.mutants)
    yield from tripwires(analysis)


def tripwires(analysis):
    return [owner.decision.tripwire for owner in (*analysis.sites, *analysis.mutants) if owner.decision]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_edit_parses_and_keeps_encoding_and_line_ends(seed):
    sources = versions(seed, "\r\n")
    for edits in all_edits(analyse(sources)):
        data = edited(sources.head, edits)["p.go"]
        assert not Source("p.go", data).root.has_error
        assert data.endswith(b"// \xe9")
        assert data.count(b"\n") == data.count(b"\r\n")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_mutant_changes_only_its_function_and_keeps_the_line_count(seed):
    sources = change({}, {"p.go": Program(seed, 0).text()})
    head = sources.head.read("p.go")
    analysis = analyse(sources)
    for edits in [*(mutant.edits for mutant in analysis.mutants), *tripwires(analysis)]:
        data = edited(sources.head, edits)["p.go"]
        assert data != head
        assert data.startswith(head[: head.index(b"b int) int {\n")])
        assert data.count(b"\n") == head.count(b"\n")


@pytest.mark.parametrize("seed", SEEDS)
def test_reverting_every_site_gives_the_base(seed):
    sources = versions(seed)
    analysis = analyse(sources)
    result = edited(sources.head, analysis.revert(analysis.sites))["p.go"]
    sides = [Source("p.go", data) for data in (result, sources.base.read("p.go"))]
    assert shape(sides[0], sides[0].root) == shape(sides[1], sides[1].root)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_reformatted_copy_has_no_site(seed):
    text = Program(seed, 0).text()
    reformatted = re.sub(r"\bx\b", "renamed", text).replace("\n", " // note\n\n\t").replace(", ", ",\n")
    analysis = analyse(change({"p.go": text}, {"p.go": reformatted}))
    assert (analysis.sites, analysis.additions, analysis.mutants) == ((), (), ())


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_source_is_no_crash_and_every_edit_still_applies(seed):
    chance = random.Random(seed)
    text = Program(seed, 0).text()
    words = re.findall(r"\w+|\W", text)
    damaged = "".join(word for word in words if chance.random() > 0.03)
    test = damaged.replace("func F(a, b int) int", "func TestF(t *testing.T)")
    sources = change({"p.go": text}, {"p.go": damaged, "p_test.go": test})
    assert all(new_test.id == "p_test.go::TestF" for new_test in read_tests(sources))
    assert all(edited(sources.head, edits) != sources.head.files for edits in all_edits(analyse(sources)))


@needs_go
def test_the_edits_of_random_changes_compile(tmp_path):
    changes = [versions(seed) for seed in SEEDS[:8]]
    found = [edited(sources.head, edits) for sources in changes for edits in all_edits(analyse(sources))]
    assert len(found) > 20
    assert compiler_errors(tmp_path, [{"p.go": files["p.go"].removesuffix(b"\xe9")} for files in found]) == ""
