from contextlib import nullcontext

import libcst as cst
import pytest
from libcst._nodes.internal import CodegenState

from mutators import edits
from mutators.python.syntax.nodes import fingerprint, walk
from mutators.python.syntax.source import MOST_BYTES, UnreadableError, parse
from tests.mutators.python.changes import AnalysedChange

AWKWARD = (
    b'x = f"{a["#"]:>{w}} {{" \\\n  "b"  # (\n'
    b"\x0c\n@d(1,\n  2)\n# between\nclass C: y = 1; z = (y);\n"
    b"try: pass\nexcept E :\n\tif a: b\n\telif c: '''\n)'''\nlast = 1"
)


def test_every_name_is_found_in_awkward_layout():
    source = parse(AWKWARD)
    names = [node for node in walk(source.module) if isinstance(node, cst.Name)]
    assert [source.code(name).strip("()") for name in names] == [name.value for name in names]
    assert [source.lines(statement) for statement in source.module.body] == [(1, 2), (4, 7), (8, 12), (13, 13)]


def test_libcst_s_private_rendering_calls_the_hooks_that_place_nodes():
    events = []

    class RecordingState(CodegenState):
        def before_codegen(self, node):
            events.append(("enter", node))

        def add_token(self, value):
            events.append(("token", value))

        def after_codegen(self, node):
            events.append(("leave", node))

        def record_syntactic_position(self, node, **_):
            return nullcontext()

    name = cst.Name("a")
    name._codegen(RecordingState("", "\n"))
    assert events == [("enter", name), ("token", "a"), ("leave", name)]


@pytest.mark.parametrize(("prefix", "encoding"), [("", "utf-8"), ("", "utf-8-sig"), ("# coding: latin-1\n", "latin-1")])
def test_edits_count_bytes_of_the_file_s_own_encoding(prefix, encoding):
    data = f'{prefix}x = "é", old\n'.encode(encoding)
    source = parse(data)
    old = next(node for node in walk(source.module) if getattr(node, "value", None) == "old")
    assert edits.apply(data, [source.edit("m.py", *source.span(old), "è")]) == f'{prefix}x = "é", è\n'.encode(encoding)


@pytest.mark.parametrize(
    ("one", "other"), [("'a'", "b'a'"), ("1", "1.0"), ("f'{a}'", "'{a}'"), ("r'\\n'", "'\\n'"), ("(a,)", "(a)")]
)
def test_code_that_means_something_else_has_another_fingerprint(one, other):
    assert fingerprint(cst.parse_expression(one)) != fingerprint(cst.parse_expression(other))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"def f(:\n", "does not parse"),
        (b"x = '\xe9'\n", "encoding"),
        (b"# coding: nonsense\n", "encoding"),
        (b"#" * (MOST_BYTES + 1), "larger than"),
        (b"x = " + b"(" * 500 + b")" * 500, "nested too deeply"),
        (b"x = a" + b".b" * 50_000, "nested too deeply"),
    ],
    ids=["syntax", "bytes", "cookie", "size", "brackets", "chain"],
)
def test_what_cannot_be_read_is_refused_with_the_reason(data, reason):
    with pytest.raises(UnreadableError, match=reason):
        parse(data)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("x = (\n", "does not parse"),
        ("x = " + "1 + " * 900 + "1\n", "nested too deeply"),
        ("x = 0\n" + "".join(f"f({n})\n" for n in range(2001)), "more than 2,000 changed sites"),
    ],
    ids=["syntax", "depth", "sites"],
)
def test_a_skipped_file_is_named_and_costs_no_other_file(bad, reason):
    change = AnalysedChange({"bad.py": "x = 0\n", "m.py": "y = 1\n"}, {"bad.py": bad, "m.py": "y = 2\n"})
    assert change.texts() == [("y = 2", "y = 1")]
    (file,) = change.analysis.unanalysed
    assert (file.path, change.analysis.caveats) == ("bad.py", ())
    assert reason in file.reason
