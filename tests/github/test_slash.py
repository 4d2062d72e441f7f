import pytest

from reviewbot.errors import NoVerdictError
from reviewbot.github import slash
from tests.github.fake import ALL


@pytest.fixture
def say(hub, in_actions, monkeypatch):
    hub.open_pull({}, {"a.py": ""}, fork=True)
    monkeypatch.setenv("GITHUB_TOKEN", ALL)
    monkeypatch.setattr(slash, "POLL_SECONDS", 0)

    def comment(body="/reviewbot run", login="maintainer", wait=False, **issue):
        made = {**hub.comment(body, login), "author_association": "MEMBER"}
        in_actions("issue_comment", comment=made, issue={"number": 7, "pull_request": {}, **issue})
        slash.answer_comment("reviewbot.yml", wait)
        return [run["run_attempt"] for run in hub.runs]

    return comment


def test_the_command_reruns_the_newest_run_of_this_pull_request(hub, say):
    hub.add_run()
    hub.add_run()
    hub.add_run(head_repository={"full_name": "stranger/shop"})
    assert say("/reviewbot run\r\nThe network failed.") == [1, 2, 1]
    assert hub.reactions == ["rocket"]


@pytest.mark.parametrize(
    "comment",
    [
        {"login": "visitor"},
        {"login": "unknown"},
        {"body": "/reviewbot runs"},
        {"body": "> /reviewbot run"},
        {"pull_request": None},
    ],
    ids=str,
)
def test_nothing_else_starts_a_review(hub, say, comment):
    hub.add_run()
    assert (say(**comment), hub.writes()) == ([1], [])


def test_a_running_review_is_left_to_finish(hub, say):
    hub.add_run(status="in_progress")
    assert (say(), hub.writes()) == ([1], [])


def test_a_run_that_awaits_approval_is_not_started(hub, say):
    hub.add_run(conclusion="action_required")
    with pytest.raises(NoVerdictError, match="Approve its run"):
        say()


def test_a_rerun_that_github_started_but_answered_with_502_is_not_repeated(hub, say):
    hub.add_run()
    hub.fail("rerun", 502, stored=True)
    assert say() == [2]


def test_waiting_ends_with_the_run_and_names_it_for_posting(hub, say, tmp_path):
    run = hub.add_run()
    say(wait=True)
    assert [request for request, _ in hub.requests if request.endswith(str(run["id"]))][1:]  # asked again
    assert (tmp_path / "output").read_text() == f"run-id={run['id']}\nhead={hub.head}\n"
