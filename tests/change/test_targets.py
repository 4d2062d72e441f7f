import pytest

from reviewbot.change.reading import read_change
from reviewbot.change.targets import resolve
from reviewbot.errors import UsageError


@pytest.fixture
def history(repo):
    repo.change({"a": "1", ".gitignore": "*.log\n"}, {"b": "1"})
    repo.commit({"c": "1"})
    repo.git("checkout", "-q", "main")
    repo.commit({"later": "1"})
    repo.git("checkout", "-q", "pr")
    return repo


@pytest.mark.parametrize(
    ("spec", "paths"),
    [
        ("main...pr", "bc"),
        ("main...", "bc"),
        ("main..pr", "bc"),
        ("pr", "bc"),
        ("HEAD", "c"),
        ("pr~1", "b"),
        (None, "bc"),
    ],
)
def test_a_target_is_compared_with_its_merge_base(history, tmp_path, spec, paths):
    assert sorted(read_change(resolve(spec, history.root), tmp_path).paths) == list(paths)


def test_no_target_takes_uncommitted_work_and_writes_nothing(history, tmp_path):
    history.write({"a": "2", "b": None, "new": "1", "run.log": "", "env/pyvenv.cfg": "", "env/lib/x.py": ""})
    before = {file: file.read_bytes() for file in history.root.rglob("*") if file.is_file()}
    change = read_change(resolve(None, history.root), tmp_path)

    assert sorted(change.paths) == ["a", "c", "new"]
    assert change.head.read("a") == b"2"
    assert {file: file.read_bytes() for file in history.root.rglob("*") if file.is_file()} == before


def test_variables_left_by_a_git_hook_do_not_redirect_it(history, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert resolve("pr", history.root).base_name == "main"


@pytest.mark.parametrize(
    ("spec", "name"), [("nope", "unknown-revision"), ("--all...pr", "unknown-revision"), ("pr~2", "no-parent")]
)
def test_a_bad_target_is_named(history, spec, name):
    with pytest.raises(UsageError) as raised:
        resolve(spec, history.root)
    assert raised.value.name == name
