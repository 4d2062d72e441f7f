"""`reviewbot run`, from a folder that is no checkout, against the fake GitHub."""

import json
import re
import sys

import pytest

from tests.github import project
from tests.github.fake import ALL, BOT, READ
from tests.in_process import reviewbot
from tests.samples import RELEASE_0_1_0
from tests.support import Review


@pytest.fixture
def review(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", ALL)

    def run(*args):
        (file := tmp_path / "report.json").unlink(missing_ok=True)
        done = reviewbot("run", "acme/shop#7", "--python", sys.executable, "--json", file, *args, cwd=tmp_path)
        assert file.exists(), done.stderr
        return Review(done.returncode, done.stdout + done.stderr, json.loads(file.read_text()))

    return run


def commit_suggestion(hub, comment):
    lines = (hub.author.root / comment["path"]).read_text().splitlines(keepends=True)
    suggestion = re.search(r"(?s)```suggestion\n(.*?)```", comment["body"])[1]
    lines[comment.get("start_line", comment["line"]) - 1 : comment["line"]] = [suggestion]
    hub.push({comment["path"]: "".join(lines).encode()})


def test_an_aliasing_test_is_found_survives_a_rebase_and_is_closed_by_its_own_suggestion(hub, review):
    hub.private = True
    hub.open_pull(project.BASE, project.ALIASING, title="fix: keep the options")
    first = review("--post")
    assert first.status == 1, first.output
    assert ("aliasing-test", "major", "test_create_keeps_options") in first.summary()
    assert ALL not in first.output + json.dumps(first.report)
    comments = len(hub.inline)
    assert comments == len(first.findings())

    hub.on_main(files={"store.py": f'\n        """Storage."""\n{project.BASE["store.py"]}'})
    hub.author.git("rebase", "-q", "main")
    hub.push()
    assert review("--post").status == 1
    assert re.search(rf"Round 2: {comments} findings? still open \([^;]*\)\.", hub.comments[0]["body"])

    commit_suggestion(hub, next(comment for comment in hub.inline if comment["path"] == "test_store.py"))
    fixed = review("--post")
    assert (fixed.status, fixed.findings()) == (0, [])
    assert re.search(rf"Round 3: {comments} findings? closed", hub.comments[0]["body"])
    assert [(comment["resolved"], "Closed:" in comment["body"]) for comment in hub.inline] == [(True, True)] * comments

    hub.push({"README.md": "A store.\n"})
    assert review("--post").status == 0
    assert "Round 4: no findings, as before." in hub.comments[0]["body"]
    assert (len(hub.comments), len(hub.reviews), len(hub.inline)) == (1, 1, comments)
    assert [status["state"] for status in hub.statuses] == ["failure", "failure", "success", "success"]


def test_a_round_of_the_first_release_is_dismissed_and_stays_so_after_a_rebase(hub, review, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")  # the commit is then the one that was reviewed
    stored = json.loads((RELEASE_0_1_0 / "first-round.json").read_bytes())
    assert hub.open_pull(project.PRICES_BASE, project.PRICES_FIX, title="fix: charge the right total") == stored["head"]
    summary, threads = hub.comment(stored["summary"]), [hub.thread(**comment) for comment in stored["inline"]]
    hub.reply(threads[1], "/reviewbot dismiss Billing has its own tests", "maintainer")
    hub.comment("/reviewbot dismiss f2cf2fc2 I say so", "visitor")
    first = review("--post")
    assert (first.status, first.summary()) == (1, [("vacuous-test", "major", "test_total")]), first.output
    assert [thread["resolved"] for thread in threads] == [False, True, True]

    hub.comment("/reviewbot dismiss f2cf2fc2 A smoke test", "maintainer")
    hub.on_main(files={"prices.py": f'\n    """Prices."""\n{project.PRICES}'.replace("${price}", "{price} USD")})
    hub.author.git("rebase", "-q", "main")
    hub.push()
    rebased = review("--post")
    assert (rebased.status, rebased.findings()) == (0, []), rebased.output
    reasons = {(entry["by"], entry["reason"]) for entry in rebased.report["dismissed"]}
    assert reasons == {("maintainer", "A smoke test"), ("maintainer", "Billing has its own tests")}
    assert re.search(r"Round 2: 3 findings dismissed \([^;]*\)\.", summary["body"])
    assert [status["state"] for status in hub.statuses] == ["failure", "success"]
    assert [comment["user"]["login"] for comment in hub.comments] == [BOT, "visitor", "maintainer"]


def test_a_pull_request_cannot_loosen_its_own_gate_and_nothing_is_posted_unasked(hub, review):
    hub.open_pull({"reviewbot.toml": 'fail-on = "minor"\n'}, {"reviewbot.toml": 'fail-on = "never"\n'})
    assert (review().report["fail_on"], hub.writes()) == ("minor", [])


@pytest.mark.parametrize(
    ("token", "status", "name"),
    [
        (READ, 200, "token-not-allowed"),
        ("expired-token", 200, "bad-token"),
        (ALL, 429, "rate-limited"),
        (ALL, 503, "github-down"),
        (ALL, None, "github-unreachable"),
    ],
)
def test_the_result_is_printed_and_saved_when_posting_fails(hub, command, tmp_path, monkeypatch, token, status, name):
    hub.open_pull({}, {"README.md": "A store.\n"})
    monkeypatch.setenv("GITHUB_TOKEN", token)
    monkeypatch.chdir(tmp_path)
    if status != 200:
        hub.fail("/api/", status, times=float("inf"), headers={"Retry-After": "1800"})
    done = command("run", "acme/shop#7", "--post", "--json", "report.json")
    assert (done.status, json.loads((tmp_path / "report.json").read_text())["verdict"]) == (3, "pass")
    assert re.search(rf"(?s)Reviewed .*error\[{name}\]", done.output)
    assert token not in done.output


def test_a_missing_pull_request_is_no_verdict(hub, command, tmp_path, monkeypatch):
    hub.open_pull({}, {})
    monkeypatch.chdir(tmp_path)
    done = command("run", "acme/shop#8")
    assert (done.status, "has no pull request 8" in done.output) == (3, True)
