from tests import scripted
from tests.go_support import needs_go
from tests.support import plain_suite_is_green

OVERWRITES = """
def configure(settings):
    settings["retries"] = 3
    return dict(settings)
"""
DEFAULTS = OVERWRITES.replace('settings["retries"] = 3', 'settings.setdefault("retries", 3)')
ALIASING = """
from config import configure


def test_retries_are_kept():
    want = {"retries": 9}
    got = configure(want)
    assert got == want
"""


def test_an_alias_is_proved_by_its_repair(repo):
    review = repo.change({"config.py": OVERWRITES}, {"config.py": DEFAULTS, "test_config.py": ALIASING}).review()

    assert review.status == 1
    assert review.summary() == [
        ("aliasing-test", "major", "test_retries_are_kept"),
        ("unguarded-change", "major", "config.py:2"),
    ]
    (finding,) = review.findings("aliasing-test")
    assert finding["values"]["rows"] == [["before the call", "{'retries': 9}"], ["at the check", "{'retries': 3}"]]
    revert = next(run for run in review.report["experiments"] if run["id"] == finding["experiments"][0])
    assert plain_suite_is_green(repo, revert["patch"])
    assert plain_suite_is_green(repo, finding["fix"])
    assert not plain_suite_is_green(repo, finding["fix"], revert["patch"])


def test_an_alias_is_reported_although_another_test_holds_the_site():
    sound = '\n\ndef test_literal():\n    assert configure({"retries": 9}) == {"retries": 9}\n'
    review = scripted.review({"config.py": OVERWRITES}, {"config.py": DEFAULTS, "test_config.py": ALIASING + sound})

    assert review.outcomes() == {"config.py:2": "killed"}
    assert ("aliasing-test", "major", "test_retries_are_kept") in review.summary()


def test_an_alias_that_hides_a_live_bug_has_no_fix():
    test = """
    from shelf import first


    def test_argument_is_left_alone():
        books = ["b", "a"]
        before = books
        assert first(books) == "a"
        assert books == before
    """
    head = {"shelf.py": "def first(books):\n    books.sort()\n    return books[0]\n", "test_shelf.py": test}
    (finding,) = scripted.review({}, head).findings("aliasing-test")

    assert (finding["severity"], finding["fix"]) == ("major", None)
    assert finding["values"]["rows"] == [["before the call", "['b', 'a']"], ["at the check", "['a', 'b']"]]


def test_an_alias_that_no_planned_mutant_shows_is_proved_by_a_wrong_value():
    code = (
        "def whole(grams):\n    for at, value in enumerate(grams):\n        grams[at] = int(value)\n    return grams\n"
    )
    test = """
    from scale import whole


    def test_values_are_kept():
        grams = [250.0, 40.0]
        assert whole(grams) == grams
        assert {type(value) for value in grams} == {int}
    """
    review = scripted.review({}, {"scale.py": code, "test_scale.py": test})
    (finding,) = review.findings("aliasing-test")
    (proof,) = [run for run in review.report["experiments"] if run["id"] == finding["experiments"][0]]

    assert (finding["severity"], proof["sampled"], proof["outcome"]) == ("major", True, "survived")


def test_comparing_an_object_with_itself_after_the_call_wrote_to_it_is_minor_without_proof():
    code = "def tidy(words):\n    words.sort()\n    return words\n"
    test = "from lib import tidy\n\n\ndef test_tidy():\n    words = ['b', 'a']\n    assert tidy(words) == words\n"
    (finding,) = scripted.review({}, {"lib.py": code, "test_lib.py": test}).findings("aliasing-test")

    assert (finding["severity"], finding["fix"]) == ("minor", None)


def test_a_value_that_is_only_passed_through_is_no_alias():
    test = """
    from box import unwrap


    def test_plain_value_comes_back():
        value = {"a": 1}
        assert unwrap(value) == value
    """
    base = {"box.py": "def unwrap(value):\n    return value['inner']\n"}
    head = {"box.py": "def unwrap(value):\n    return value.get('inner', value)\n", "test_box.py": test}
    review = scripted.review(base, head)

    assert review.status == 0
    assert review.findings("aliasing-test") == []


@needs_go
def test_an_alias_behind_a_copy_is_proved_by_dropping_the_copy_and_breaking_the_code(repo):
    code = """
    package m

    type Options struct{ DryRun bool }

    func (o *Options) DeepCopy() *Options {
    \tout := *o
    \treturn &out
    }

    type Request struct {
    \tDryRun bool
    \tRaw    *Options
    }

    func (r Request) AsOptions() *Options {
    \tr.Raw.DryRun = r.DryRun
    \treturn r.Raw
    }
    """
    convert = (
        "package m\n\nfunc ToRequest(o *Options) Request {\n\treturn Request{DryRun: o.DryRun, Raw: o.DeepCopy()}\n}\n"
    )
    test = """
    package m

    import (
    \t"reflect"
    \t"testing"
    )

    func TestRoundTrip(t *testing.T) {
    \twant := &Options{DryRun: true}
    \tgot := ToRequest(want).AsOptions()
    \tif !reflect.DeepEqual(got, want) {
    \t\tt.Fatalf("got %v", got)
    \t}
    }
    """
    base = {"go.mod": "module example.com/m\n\ngo 1.22\n", "options.go": code}
    (finding,) = repo.change(base, {"convert.go": convert, "convert_test.go": test}).review().findings("aliasing-test")

    assert finding["severity"] == "major"
    assert "`o.DeepCopy()` replaced by `o` and the field `DryRun: o.DryRun` removed" in finding["message"]
