import pytest

from mutators.examples import Difference, Variation
from mutators.go import example_writer
from reviewbot.runners.observing import Call, Value
from tests.mutators.go.changes import change, file

CODE = "func Fare(age int) (Ticket, error) { return Ticket{}, nil }"
TWO = Value("number", "2", 2, literal=True)
TICKET = Value("object", "Ticket{…}", "Ticket", {".Zones": TWO})


def writer_for(text, test="TestFare"):
    test = f"p_test.go::{test}"
    return example_writer(change({}, {"p.go": file(CODE), "p_test.go": file(text)}), {test: test.partition("/")[0]})


def seeds(text, test="TestFare"):
    return " ".join(writer_for(text, test).rewritten[0].text.decode().replace("reviewbotGuest.", "").split())


def added_check(text, test="TestFare"):
    """Return the check for a difference in `Zones` of the seed's second point."""
    writer = writer_for(text, test)
    call = Call("Fare(3)", seen={"result": TICKET}, place="0.1")
    variation = Variation(f"p_test.go::{test}")
    check = writer.check(Difference(variation, call, False, 0, ("result", ".Zones"), Value("number", "1", 1), True))
    return writer.fix([check], []).edits[0].text.decode().strip()


@pytest.mark.parametrize(
    ("imported", "checks", "expected"),
    [
        ('"github.com/stretchr/testify/require"', "require.NoError(t, err)", "require.Equal(t, 2, got.Zones)"),
        (
            '"github.com/stretchr/testify/assert"',
            "assert := assert.New(t); assert.Nil(err)",
            "assert.Equal(2, got.Zones)",
        ),
        (
            '. "github.com/onsi/gomega"',
            "g := NewWithT(t); g.Expect(err).To(BeNil())",
            "g.Expect(got.Zones).To(Equal(2))",
        ),
    ],
)
def test_a_check_is_written_with_the_library_that_its_file_uses(imported, checks, expected):
    first, _, last = checks.rpartition("; ")
    text = f"import {imported}\nfunc TestFare(t *testing.T) {{\n{first}\ngot, err := Fare(3)\n{last}\n}}\n"
    assert added_check(text) == expected


def test_a_check_in_a_suite_is_one_of_its_methods():
    text = "func (s *Fares) TestFare() {\ngot, err := Fare(3)\ns.NoError(err)\n}\n"
    assert added_check(text, "Fares::TestFare") == "s.Equal(2, got.Zones)"


def test_a_subtest_is_varied_without_its_siblings_and_without_its_checks():
    text = """
        func TestFare(t *testing.T) {
            t.Run("a child", func(t *testing.T) { Fare(3) })
            t.Run("an adult", func(t *testing.T) {
                want := "unread"
                if _, err := Fare(30); err != nil { t.Fatal(want) }
            })
        }
    """
    varied = seeds(text, "TestFare/an_adult")
    assert "{ _, err := Fare(Slot(0, int(30)).(int)) See(0, " in varied
    assert "int(3)" not in varied
    assert "unread" not in varied


def test_what_no_column_holds_becomes_a_test_with_the_row_in_variables():
    text = """
        func TestFare(t *testing.T) {
            for _, tc := range []struct{ age uint8; wantErr bool }{{age: 3}} {
                tc := tc
                got, err := Fare(tc.age)
                if (err != nil) != tc.wantErr { t.Fatal(got) }
            }
        }
    """
    assert " ".join(added_check(text).split()).startswith(
        "func TestFareZones(t *testing.T) { var age uint8 = 3 got, _ := Fare(age) if got.Zones != 2 {"
    )
