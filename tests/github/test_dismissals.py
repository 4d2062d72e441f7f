"""Who can dismiss a finding and for how long, on reports that are made up. `test_end_to_end.py` has real ones."""

import pytest
from msgspec.structs import replace

from reviewbot.github import dismissals, rounds, slash
from reviewbot.github.targets import resolve
from reviewbot.model.change import PullRequest
from reviewbot.model.report import Dismissed
from reviewbot.report.storage import encode
from tests.github.fake import ALL, BOT
from tests.report import samples

MAJOR = replace(samples.UNGUARDED, id="0a0a0a0a", fingerprint="as it was")
CHANGED = replace(MAJOR, fingerprint="changed")
OTHER = replace(samples.ALIASING, id="1b1b1b1b", fingerprint="other")
COMMAND = f"/reviewbot dismiss {MAJOR.id} Staging covers it"


@pytest.fixture
def post(hub, command, tmp_path, monkeypatch):
    """Opens a pull request with one blocking finding. Each call posts these findings, and gives the commit's status."""
    monkeypatch.setenv("GITHUB_TOKEN", ALL)
    hub.open_pull({"store/rest.py": samples.BASE}, {"store/rest.py": samples.HEAD, "tests/test_rest.py": samples.TESTS})

    def run(*findings, **fields):
        pull = PullRequest(repository=hub.name, number=7)
        report = replace(samples.FAILING, head=hub.head, pull_request=pull, findings=findings, **fields)
        (tmp_path / "report.json").write_bytes(encode(report))
        done = command("post", tmp_path / "report.json")
        assert done.status == 0, done.output
        return hub.statuses[-1]["state"]

    assert run(MAJOR) == "failure"
    return run


@pytest.fixture
def answer(hub, in_actions, monkeypatch):
    monkeypatch.setattr(slash, "POLL_SECONDS", 0)

    def run(comment):
        if "in_reply_to_id" in comment:
            in_actions("workflow_run", workflow_run={"id": 1, "head_sha": hub.head, "display_title": "Reply on #7"})
        else:
            in_actions("issue_comment", comment=comment, issue={"number": 7, "pull_request": {}})
        slash.answer_comment("reviewbot.yml", wait=False)
        return hub.runs[-1]["run_attempt"]

    return run


def with_state(summary, **fields):
    state = replace(rounds.decode_state(summary["body"]), **fields)
    return rounds.encode_state(state) + summary["body"].partition(" -->")[2]


def test_the_summary_says_how_to_dismiss_and_then_who_did_and_why(hub, post):
    (summary,), (thread,) = hub.comments, hub.inline
    assert f"`/reviewbot dismiss ID REASON` with its id: `{MAJOR.id}` (`store/rest.py:7`)." in summary["body"]
    hub.comment(f"{COMMAND}, says @octocat <b>\nMore words.", "maintainer")
    assert post(MAJOR) == "success"
    assert "Dismissed by `maintainer`: `Staging covers it, says @octocat <b>`\n" in summary["body"]
    assert ("1 finding dismissed" in summary["body"], "/reviewbot dismiss" in summary["body"]) == (True, False)
    assert (thread["resolved"], "<b>Dismissed</b> by <code>maintainer</code>" in thread["body"]) == (True, True)
    writes = hub.writes()
    assert (post(MAJOR), hub.writes()) == ("success", writes)
    hub.push({})
    post()
    assert "<b>Closed:</b>" in thread["body"]


def test_only_the_findings_that_are_named_are_dismissed(hub, post):
    post(MAJOR, OTHER)
    hub.reply(hub.inline[0], f"/reviewbot dismiss `{OTHER.id}` Not the thread's own", "maintainer")
    assert post(MAJOR, OTHER) == "failure"
    assert [comment["resolved"] for comment in hub.inline[:2]] == [False, True]
    hub.inline.pop()
    hub.comment(f"{COMMAND}\r\n\r\n/reviewbot dismiss {OTHER.id} This too", "maintainer")
    assert post(MAJOR, OTHER) == "success"


def test_a_dismissal_is_of_the_code_that_was_shown_when_it_was_written(hub, post):
    hub.comment(COMMAND, "maintainer")
    hub.push({})
    assert [post(CHANGED), post(CHANGED)] == ["failure", "failure"]
    assert "`store/rest.py:7` has changed since `maintainer` dismissed its finding." in hub.comments[0]["body"]
    hub.comment(COMMAND, "maintainer")
    assert post(CHANGED) == "success"


def test_a_dismissal_outlasts_a_round_without_its_finding_and_ends_with_its_comment(hub, post):
    comment = hub.comment(COMMAND, "maintainer")
    for findings in ((), (MAJOR,)):
        hub.push({})
        assert post(*findings) == "success"
    hub.edit(comment, f"{COMMAND} every night", "maintainer")
    assert (post(MAJOR), "every night" in hub.comments[0]["body"]) == ("success", True)
    hub.comments.remove(comment)
    assert (post(MAJOR), hub.inline[0]["resolved"]) == ("failure", False)


def test_a_dismissal_does_not_turn_an_unfinished_review_into_a_pass(hub, post):
    hub.comment(COMMAND, "maintainer")
    assert post(MAJOR, problems=samples.INCONCLUSIVE.problems) == "error"


def test_nobody_else_can_dismiss(hub, post, answer, tmp_path):
    (summary,), (thread,) = hub.comments, hub.inline
    hub.add_run()
    attempts = [hub.comment(COMMAND, login) for login in ("visitor", "unknown", BOT, None)]
    attempts.append(hub.reply(thread, "/reviewbot dismiss I know better", "visitor"))
    attempts += [hub.edit(hub.comment("Thanks!", "maintainer"), COMMAND, editor) for editor in ("visitor", BOT, None)]
    attempts.append(hub.edit(hub.reply(thread, "Hm.", "maintainer"), "/reviewbot dismiss Fine", "visitor"))
    attempts += [hub.comment(f"{before}{COMMAND}", "maintainer") for before in ("> ", "Do not write\n", "```\n")]
    ties = {f"{attempt['id']}:{rounds.key(MAJOR.id)}": rounds.key(MAJOR.fingerprint) for attempt in attempts}
    hub.comment(with_state(summary, dismissals=ties), "visitor")
    summary["body"] = with_state(summary, dismissals=ties)  # with no trace of an edit

    assert resolve("acme/shop#7", tmp_path, assume_yes=True).dismissals == ()
    assert post(MAJOR) == "failure"
    claim = Dismissed(finding=MAJOR, by="maintainer", reason="Says the report")
    assert (post(dismissed=(claim,), verdict="pass"), "Says the report" in summary["body"]) == ("failure", False)
    writes = hub.writes()
    assert ({answer(attempt) for attempt in attempts}, hub.writes()) == ({1}, writes)


def test_a_thread_that_a_stranger_made_or_edited_names_no_finding(hub, post):
    (thread,) = hub.inline
    hub.reply(
        hub.thread(thread["body"].partition("\n")[0] + "\nA nit.", "visitor"), "/reviewbot dismiss Nit", "maintainer"
    )
    hub.reply(hub.edit(thread, thread["body"], "visitor"), "/reviewbot dismiss Nit", "maintainer")
    assert post(MAJOR) == "failure"


@pytest.mark.parametrize("forgery", ["edited", "copied", "deleted"])
def test_a_forged_or_lost_state_does_not_stretch_a_dismissal_to_other_code(hub, post, forgery):
    summary, comment = hub.comments[0], hub.comment(COMMAND, "maintainer")
    assert post(MAJOR) == "success"
    hub.push({})
    forged = with_state(
        summary, dismissals={f"{comment['id']}:{rounds.key(MAJOR.id)}": rounds.key(CHANGED.fingerprint)}
    )
    if forgery == "edited":
        hub.edit(summary, forged, "visitor")
    else:
        hub.comments.remove(summary)
    if forgery == "copied":
        hub.comment(forged, "visitor")
    assert [post(CHANGED), post(CHANGED)] == ["failure", "failure"]


def test_a_review_goes_on_without_dismissals_that_cannot_be_checked(hub, post, tmp_path, capsys):
    hub.comment(COMMAND, "maintainer")
    hub.fail("/permission", 403, message="Must have push access to view collaborator permission.")
    assert resolve("acme/shop#7", tmp_path, assume_yes=True).dismissals == ()
    assert "No finding counts as dismissed" in " ".join(capsys.readouterr().err.split())


def test_a_merge_group_has_the_dismissals_of_its_pull_request(hub, post, in_actions, tmp_path):
    hub.comment(COMMAND, "maintainer")
    commits = {"base_sha": hub.pull["base"]["sha"], "head_sha": hub.head}
    in_actions("merge_group", merge_group={**commits, "base_ref": "main", "head_ref": "gh-readonly-queue/main/pr-7-ab"})
    target = resolve(None, tmp_path, assume_yes=False)
    assert dismissals.apply(replace(samples.FAILING, findings=(MAJOR,)), target.dismissals).verdict == "pass"


def test_a_review_under_way_is_run_again_once_for_all_the_dismissals_that_it_missed(hub, post, answer):
    post(MAJOR, OTHER)
    hub.add_run(status="in_progress")
    first, second = hub.comment(COMMAND, "maintainer"), hub.reply(hub.inline[1], "/reviewbot dismiss No", "maintainer")
    post(MAJOR, OTHER)
    assert [answer(first), answer(second)] == [2, 2]
    assert hub.reactions == ["rocket", "rocket"]


@pytest.mark.parametrize(
    ("words", "why"), [("Not needed", "names no finding"), (MAJOR.id, "no reason"), ("ffffffff Old", "no such finding")]
)
def test_a_request_that_dismisses_nothing_is_answered_once(hub, post, answer, words, why):
    hub.add_run()
    comment = hub.comment(f"/reviewbot dismiss {words}", "maintainer")
    assert (post(MAJOR), answer(comment), answer(comment)) == ("failure", 1, 1)
    assert [why in later["body"] for later in hub.comments[2:]] == [True]
