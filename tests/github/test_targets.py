import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from reviewbot.change.git import git
from reviewbot.change.model import Description
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.folders import cache_folder
from reviewbot.github import server
from reviewbot.github.names import parse_remote, parse_spec
from reviewbot.github.server import configured_server
from reviewbot.github.targets import resolve
from tests.github.fake import READ, FakeGitHub
from tests.support import Repo


@pytest.fixture(autouse=True)
def opened(hub):
    hub.open_pull({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"}, title="fix: count right")


@pytest.fixture
def find(tmp_path):
    return lambda spec="acme/shop#7", folder=tmp_path, yes=False: resolve(spec, folder, assume_yes=yes)


def changed(target):
    return git(target.repository, "diff", "--name-only", f"{target.base}...{target.head}").split()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_pull_request_is_found_from_any_folder_with_no_token(hub, find):
    hub.pull.update(body="Because.", labels=[{"name": "bug"}])
    for spec in ("acme/shop#7", f"{hub.web}/acme/shop/pull/7", f"{hub.web}/acme/shop/pull/7/files?w=1"):
        target = find(spec)
        assert (target.head, changed(target), target.gated, target.checkout) == (hub.head, ["a.py"], True, None)
        assert target.description == Description("fix: count right", "Because.", ("bug",))
        assert (target.pull_request.repository, target.pull_request.number) == ("acme/shop", 7)


@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["full", "shallow"])
def test_a_number_means_the_checkouts_remote_and_the_checkout_is_left_as_it_was(hub, find, tmp_path, options):
    hub.on_main(files={"later.py": ""})
    checkout = hub.clone(tmp_path / "mine", *options).root
    before = contents(checkout)
    target = find("7", checkout)
    assert (target.checkout, changed(target)) == (checkout, ["a.py"])
    assert contents(checkout) == before


@pytest.mark.parametrize("api", [True, False], ids=["with the API", "with git alone"])
def test_a_repository_with_sha_256_names_is_mirrored(find, tmp_path, monkeypatch, api):
    with monkeypatch.context() as creating:
        creating.setenv("GIT_DEFAULT_HASH", "sha256")
        hub = FakeGitHub(tmp_path / "sha256")
    with closing(hub):
        monkeypatch.setenv("GITHUB_API_URL", hub.api)
        hub.open_pull({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
        hub.fail("/api/", 500, times=0 if api else float("inf"))
        target = find()
    assert (target.head, len(target.head), changed(target)) == (hub.head, 64, ["a.py"])


def test_a_git_that_would_leave_the_token_out_is_named(hub, find, monkeypatch):
    monkeypatch.setattr("git.Git.version_info", (2, 30, 2))
    monkeypatch.setenv("GITHUB_TOKEN", READ)
    hub.fail("/info/refs", 401)
    with pytest.raises(NoVerdictError, match=r"git 2\.30 .* Install git 2\.31 or later"):
        find()


def test_upstream_is_preferred_to_the_users_own_fork(hub, find, tmp_path):
    checkout = hub.clone(tmp_path / "mine")
    checkout.git("remote", "rename", "origin", "upstream")
    checkout.git("remote", "add", "origin", f"{hub.web}/visitor/shop.git")
    assert find("#7", checkout.root).pull_request.repository == "acme/shop"


def test_a_checkout_of_another_repository_is_not_used(hub, find, repo):
    repo.git("remote", "add", "origin", f"{hub.web}/acme/other.git")
    assert find(folder=repo.root).checkout is None


def test_commits_merged_in_from_the_base_are_not_part_of_the_change(hub, find):
    tip = hub.on_main(files={"later.py": ""})
    hub.author.git("merge", "-q", "--no-edit", "main")
    hub.push()
    target = find()
    assert (target.base, changed(target)) == (tip, ["a.py"])


@pytest.mark.parametrize("how", ["--no-ff", "--squash", "--ff-only"])
def test_a_merged_pull_request_still_has_its_change(hub, find, how):
    if how != "--ff-only":
        hub.on_main(files={"earlier.py": ""})
        hub.author.git("merge", "-q", "--no-edit", "main")
    hub.on_main("merge", "-q", "--no-edit", how, "pr", files={"later.py": ""})
    assert changed(find()) == ["a.py"]


def test_a_deleted_fork_and_a_deleted_base_branch_are_no_obstacle(hub, find):
    hub.pull["head"]["repo"] = None
    hub.pull["base"]["ref"] = "gone"
    assert changed(find()) == ["a.py"]


def test_a_force_push_is_followed(hub, find):
    find()
    hub.author.git("reset", "-q", "--hard", "main")
    hub.push({"b.py": ""})
    assert changed(find()) == ["b.py"]


@pytest.mark.parametrize("source", ["GITHUB_TOKEN", "GH_TOKEN", "gh"])
def test_a_private_repository_needs_a_token_that_is_in_no_argument_or_file(hub, find, monkeypatch, tmp_path, source):
    hub.private = True
    with pytest.raises(NoVerdictError, match="A private repository needs a token"):
        find()
    if source == "gh":
        (tmp_path / "gh-program").mkdir()
        (program := tmp_path / "gh-program/gh").write_text(f'#!/bin/sh\n[ "$4" = 127.0.0.1 ] && echo {READ}\n')
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=":")
        server._token_from_gh.cache_clear()
    else:
        monkeypatch.setenv(source, READ)
    started, start = [], subprocess.Popen._execute_child
    monkeypatch.setattr(subprocess.Popen, "_execute_child", lambda *args: started.append(args[1]) or start(*args))
    assert changed(find()) == ["a.py"]
    assert any("fetch" in command for command in started)
    written = b"".join(contents(cache_folder("")).values()).decode(errors="replace") + str(started)
    assert READ not in written
    assert "Basic" not in written


def test_the_token_is_not_sent_to_a_clone_url_on_another_server(hub, find, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", READ)
    hub.pull["base"]["repo"]["clone_url"] = hub.clone_url.replace("127.0.0.1", "localhost")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    find()
    assert {token for request, token in hub.requests if ".git/" in request} == {""}


@pytest.mark.parametrize(
    ("status", "options", "said"),
    [
        (None, {}, "no usable answer"),
        (503, {}, "kept answering"),
        (403, {"message": "API rate limit exceeded", "headers": {"Retry-After": "3000"}}, "rate limit"),
    ],
)
def test_git_alone_is_enough_when_the_api_fails(hub, find, capsys, status, options, said):
    hub.fail("/api/", status, times=float("inf"), **options)
    target = find()
    assert (changed(target), target.description, target.pull_request.number) == (["a.py"], None, 7)
    assert said in capsys.readouterr().err


def test_with_git_alone_the_trial_merge_tells_the_base_branch(hub, find, repo):
    author = hub.author
    author.git("branch", "release")
    hub.push({"b.py": ""})
    trial = author.git("commit-tree", "pr^{tree}", "-p", "release", "-p", "pr", "-m", "Trial")
    author.git("push", "-q", str(hub.bare), f"{trial}:refs/pull/7/merge")
    repo.git("remote", "add", "origin", str(hub.bare))
    target = find("7", repo.root)
    assert (changed(target), target.pull_request) == (["b.py"], None)


def test_a_password_in_the_remotes_url_is_used_and_never_shown(hub, find, repo, capsys):
    hub.private = True
    repo.git("remote", "add", "origin", hub.clone_url.replace("://", f"://me:{READ}@"))
    assert changed(find("7", repo.root)) == ["a.py"]
    with pytest.raises(NoVerdictError, match="has no pull request 8") as raised:
        find("8", repo.root)
    assert READ not in str(raised.value) + capsys.readouterr().err


def test_a_bad_token_does_not_stop_the_reading_of_a_public_pull_request(find, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_TOKEN", "expired-token")
    assert find().description.title == "fix: count right"
    assert "does not accept the token" in capsys.readouterr().err


def test_a_token_with_a_line_break_is_refused_without_being_shown(find, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "half\nsecret")
    with pytest.raises(UsageError, match="line break") as raised:
        find()
    assert "secret" not in str(raised.value)


def test_reviews_at_the_same_time_share_the_cache(hub, find):
    with ThreadPoolExecutor(4) as pool:
        targets = list(pool.map(lambda _: find(), range(4)))
    assert [changed(target) for target in targets] == [["a.py"]] * 4
    assert list(cache_folder("repositories").iterdir()) == [targets[0].repository]
    git(targets[0].repository, "fsck", "--strict")


def test_a_half_deleted_cache_is_made_again(find):
    (find().repository / ".git/HEAD").unlink()
    assert changed(find()) == ["a.py"]


def test_the_checkouts_own_remote_is_tried_when_git_over_http_fails(hub, find, repo):
    hub.fail(r"\.git/", 502, times=float("inf"))
    with pytest.raises(NoVerdictError, match="could not fetch"):
        find()
    repo.git("remote", "add", "origin", "../hub/acme/shop.git")
    assert changed(find(folder=repo.root)) == ["a.py"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_is_asked_before_a_forks_code_runs(hub, find, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Terminal(""))
    assert find()  # not a fork
    hub.pull["head"]["repo"] = {"full_name": "visitor/shop"}
    assert find(yes=True)
    monkeypatch.setattr(sys, "stdin", Terminal("\ny\n"))
    with pytest.raises(NoVerdictError, match="was not run"):
        find()
    assert find()


@pytest.mark.parametrize("event", ["pull_request_target", "issue_comment", "workflow_run"])
def test_a_forks_code_is_not_run_in_a_workflow_with_secrets(hub, find, in_actions, event):
    hub.pull["head"]["repo"] = {"full_name": "visitor/shop"}
    in_actions(event)
    with pytest.raises(UsageError, match="secrets"):
        find()


def test_no_target_is_the_events_commit_with_todays_title(hub, find, in_actions, monkeypatch):
    in_actions("pull_request", pull_request=hub.pull)
    of_event = hub.head
    hub.push({"b.py": ""})
    hub.pull["title"] = "refactor: count"
    assert find(None).description.title == "fix: count right"
    monkeypatch.setenv("GITHUB_TOKEN", READ)
    target = find(None)
    assert (target.head, target.description.title) == (of_event, "refactor: count")


def test_a_workflows_full_checkout_needs_no_request(hub, find, in_actions, tmp_path):
    checkout = hub.clone(tmp_path / "workspace")
    checkout.git("fetch", "-q", str(hub.bare), "refs/pull/7/head")
    in_actions("pull_request", pull_request=hub.pull)
    assert (changed(find(None, checkout.root)), hub.requests) == (["a.py"], [])


def test_a_merge_group_is_judged_by_its_pull_requests_title(hub, find, in_actions):
    base = hub.pull["base"]["sha"]
    refs = {"base_ref": "refs/heads/main", "head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{base}"}
    in_actions("merge_group", merge_group={"base_sha": base, "head_sha": hub.head, **refs})
    target = find(None)
    assert (changed(target), target.gated, target.pull_request, target.base_name) == (["a.py"], True, None, "main")
    assert target.description.title == "fix: count right"


def test_what_is_not_a_pull_request_is_left_to_git(find, in_actions, tmp_path):
    checkout = Repo(tmp_path / "mine")
    checkout.commit({})
    checkout.git("tag", "20240101")
    assert [find(spec, checkout.root) for spec in (None, "main...pr", "feature/12", "20240101")] == [None] * 4
    in_actions("push")
    assert find(None) is None


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("7", "no-remote"),
        ("acme/shop#8", "no-pull-request"),
        ("acme/nothing#7", "github-not-found"),
        ("https://github.example/acme/shop/pull/7", "other-server"),
    ],
)
def test_a_target_that_is_not_there_is_named(find, spec, name):
    with pytest.raises((UsageError, NoVerdictError)) as raised:
        find(spec)
    assert raised.value.name == name


def test_names_are_read_in_each_form_that_git_and_github_use(monkeypatch):
    for url in (
        "git@github.com:acme/shop.js.git",
        "ssh://git@github.com:22/acme/shop.js",
        "https://me:secret@github.com/acme/shop.js.git/",
    ):
        assert parse_remote(url) == ("github.com", "acme/shop.js")
    assert parse_spec("acme/..#7") is None
    for api, web in {
        "": "https://github.com",
        "https://git.example/api/v3/": "https://git.example",
        "https://api.acme.ghe.com": "https://acme.ghe.com",
    }.items():
        monkeypatch.setenv("GITHUB_API_URL", api)
        assert (configured_server().web, configured_server().serves("gitlab.example")) == (web, False)


def test_a_local_review_does_not_import_pygithub():
    program = (
        "import sys; from reviewbot.github import publish, targets;"
        "targets.resolve('main...pr', None, assume_yes=False); sys.exit('github' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
