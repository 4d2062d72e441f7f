import pytest
from pathspec import GitIgnoreSpec

from reviewbot.config import Config, load_config
from reviewbot.errors import UsageError
from tests.support import MemoryTree

SETTINGS = 'budget = 90\npytest-args = ["-k", "é"]\nseverity = { untested-term = "off" }\n'
LOADED = Config(budget=90, pytest_args=("-k", "é"), severity={"untested-term": "off"})


def load(files, project=""):
    return load_config(MemoryTree(files).read, project)


def test_no_file_and_a_pyproject_of_others_mean_the_defaults():
    assert load({}) == load({"pyproject.toml": "[not toml"}) == load({"pyproject.toml": "a = 'reviewbot'"}) == Config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("file", "header"), [("reviewbot.toml", ""), ("pyproject.toml", "[tool.reviewbot]\n")])
def test_either_file_reads_the_same_however_it_was_saved(file, header, encoding, newline):
    assert load({file: (header + SETTINGS).replace("\n", newline).encode(encoding)}) == LOADED


def test_a_project_overrides_the_root_and_adds_to_its_exclusions_and_severities():
    files = {
        "reviewbot.toml": 'budget = 5\nfail-on = "minor"\nexclude = ["a"]\nseverity.dead-check = "note"',
        "svc/shop/pyproject.toml": '[tool.reviewbot]\nbudget = 7\nexclude = ["/b"]\nseverity.flaky-test = "off"',
    }
    severity = {"dead-check": "note", "flaky-test": "off"}
    assert load(files, "svc/shop") == Config(budget=7, fail_on="minor", exclude=("a", "/svc/shop/b"), severity=severity)
    assert load(files).budget == 5


@pytest.mark.parametrize("folder", ["svc", "a/[id]", "#1"])
@pytest.mark.parametrize(
    "patterns", [["old.py"], ["/old.py"], ["lib/"], ["lib/*.py"], ["*.py", "!old.py"], ["**/lib/old.py"]]
)
def test_patterns_match_from_the_root_what_they_matched_from_their_folder(folder, patterns):
    rewritten = GitIgnoreSpec.from_lines(load({f"{folder}/reviewbot.toml": f"include = {patterns}"}, folder).include)
    for path in ("old.py", "new.py", "lib/old.py", "deep/lib/old.py", "deep/lib/new.go"):
        assert rewritten.match_file(f"{folder}/{path}") == GitIgnoreSpec.from_lines(patterns).match_file(path)
        assert not rewritten.match_file(f"other/{path}")


def test_a_leading_dot_means_this_folder():
    assert load({"reviewbot.toml": 'exclude = ["./old", ".hidden"]'}).exclude == ("/old", ".hidden")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("budjet = 3", "unknown key: `budjet`. Did you mean `budget`?"),
        ("TEST_COMMAND = 'x'", "Did you mean `test-command`?"),
        ("zzz = 3", "The choices are `include`, "),
        ("fail-on = 'majr'", "Did you mean `major`?"),
        ("severity.vacuous = 'note'", "Did you mean `vacuous-test`?"),
        ("severity.dead-check = false", "The choices are `major`, `minor`, `note` and `off`."),
        ("[severity]\nbudget = 3", "Move it above"),
        ("severity = 'note'", "`severity` must be a table"),
        ("pytest-args = '-x -q'", '`pytest-args = ["-m", "not slow"]`'),
        ("budget = '10m'", '`budget` must be a number of seconds above zero, and is `"10m"`'),
        ("budget = 0", "above zero"),
        ("budget = nan", "above zero"),
        ("budget = true", "above zero"),
        ("budget = 00:10:00", "above zero"),
        ("build-environment = 'false'", "without quotes"),
        ("test-command = ' '", "`test-command` must be"),
        ('test-command = "a\\u0000"', "`test-command` must be"),
        ("test-command = 'make\xa0test'", "no-break space"),
        ("junit-xml = 'out.xml'", "Set `test-command` too"),
        ("test-command = 'x'\njunit-xml = '/tmp/out.xml'", "a path in the project's folder"),
        ("test-command = 'x'\njunit-xml = '../out.xml'", "a path in the project's folder"),
        ("arid-calls = ['audit.log()']", "dotted names"),
        ("required-trailers = ['Signed-off-by:']", "trailers' names"),
        ("exclude = ['src\\legacy']", "with `/` between names"),
        ("include = ['../lib']", "can match nothing"),
        ("include = ['']", "can match nothing"),
        ("[tool.reviewbot]\nbudget = 3", "Take its header out"),
        ("\n\nbudget: 3", "line 3"),
        ("\n# é".encode("latin-1"), "Line 2 of"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_its_cure(text, words):
    with pytest.raises(UsageError) as caught:
        load({"svc/reviewbot.toml": text if isinstance(text, bytes) else text.encode()}, "svc")
    assert "`svc/reviewbot.toml`" in caught.value.cause
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "files",
    [
        {"reviewbot.toml": "", "pyproject.toml": "[tool.reviewbot]\nbudget = 3"},
        {"pyproject.toml": "[tool.review-bot]\nbudget = 3"},
        {"pyproject.toml": "[[tool.reviewbot]]\nbudget = 3"},
    ],
)
def test_settings_that_would_be_ignored_are_refused(files):
    with pytest.raises(UsageError, match=r"\[tool.reviewbot\]"):
        load(files)
