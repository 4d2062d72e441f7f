import pytest

from mutators.edits import apply
from mutators.go.instrument import joined
from mutators.go.instrument.fence import guards
from mutators.go.syntax.source import Source
from tests.mutators.go.changes import file


def fenced(text):
    """Return the lines that get a guard, or None if the file cannot be fenced in."""
    source = Source("p.go", file(text).encode())
    edits = guards([source], lambda path: path == "example.com/pure", "example.com/p/guest")
    if edits is None:
        return None
    lines = apply(source.data, joined(edits)).decode().replace("reviewbotGuest.", "").splitlines()
    return [line.strip() for line in lines if "side(" in line]


def test_only_what_is_not_known_to_be_harmless_gets_a_guard():
    text = """
        import ("net"; "os"; "strings"; "example.com/pure"; "example.com/client")

        func F(name string) {
            strings.ToLower(os.Getenv(pure.Name(net.ParseIP(name))))
            if name == "" {
                net.LookupHost(name)
            }
            client.Get(name)
            os.Remove(name)
            os.Rename(name, "b")
        }
    """
    assert fenced(text) == [
        "Outside();net.LookupHost(name)",
        "Outside();client.Get(name)",
        "os.Remove(Inside(name))",
        'Outside();os.Rename(name, "b")',
    ]


def test_a_variable_or_a_type_hands_its_risk_on():
    text = """
        import ("net/http"; "os")

        var remove = os.Remove
        var drop = remove
        type api struct{ client http.Client }

        func (a api) Get() {}
        func F() { drop("a") }
        func G() {}
    """
    assert fenced(text) == ["func (a api) Get() {Outside();}", 'func F() { Outside();drop("a") }']


@pytest.mark.parametrize("imported", ['. "os/exec"', '"example.com/named-otherwise"'])
def test_an_import_whose_uses_cannot_be_found_fences_off_its_file(imported):
    assert fenced(f"import {imported}\n\nfunc F() {{ odd.Do() }}") == ["func F() {Outside(); odd.Do() }"]


def test_a_risk_that_is_handed_over_at_start_up_cannot_be_fenced_in():
    assert fenced('import "os/exec"\n\nvar _ = register(exec.Command)') is None
