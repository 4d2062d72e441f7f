"""A pull request that an earlier release commented on goes on from those comments."""

import json

import pytest

from reviewbot.github import rounds
from tests.github.fake import ALL
from tests.samples import RELEASE_0_1_0

REPORT = json.loads((RELEASE_0_1_0 / "report.json").read_bytes())
SUMMARY, OPEN, CLOSED = (
    (RELEASE_0_1_0 / name).read_text(encoding="utf-8")
    for name in ("summary-comment.md", "inline-comment.md", "inline-comment-closed.md")
)
ALIASING = REPORT["findings"][0]  # the finding of the open comment
CANNOT_FAIL = {**ALIASING, "id": "fb9fbe8d", "test": "test_label.py::test_width"}  # has the id of the closed one's
LABEL, STORE = REPORT["findings"][2:]  # each has the id of its revert
SITES = LABEL["experiments"] + STORE["experiments"]
SHARED = {**LABEL, "id": "shared", "experiments": SITES, "fix": None}


@pytest.fixture
def post_after_a_push(hub, command, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", ALL)
    hub.open_pull({}, {file["path"]: file["source"] for file in REPORT["files"]})
    hub.comment(SUMMARY)
    for body in (OPEN, CLOSED):
        hub.thread(body, resolved=body == CLOSED)

    def post(findings, killed=()):
        runs = [{**run, "outcome": "killed"} if run["id"] in killed else run for run in REPORT["experiments"]]
        report = {**REPORT, "head": hub.head, "findings": findings, "experiments": runs}
        (tmp_path / "report.json").write_text(json.dumps(report))
        done = command("post", tmp_path / "report.json")
        assert done.status == 0, done.output

    return post


def test_the_state_of_a_stored_summary_is_read_whole():
    still_open = {
        "49c6022a970b": "test_create_keeps_options",
        "1dd53c6de644": "test_label",
        "43ae2e04250c": "label.py:5",
        "397e1ccfa18c": "store.py:8",
    }
    state = rounds.decode_state(SUMMARY)

    assert (state.number, state.head) == (2, REPORT["head"])
    assert (state.open, state.before) == (still_open, {**still_open, "f379b5b1a639": "test_width"})


def test_the_next_round_edits_the_stored_summary_and_repeats_no_stored_comment(hub, post_after_a_push):
    post_after_a_push([ALIASING], killed=SITES)

    (summary,) = hub.comments
    note = "Round 3: 3 findings closed (`test_label`, `label.py:5` and `store.py:8`); 1 still open (`test_create_keeps"
    assert note in summary["body"]
    assert [(comment["body"], comment["resolved"]) for comment in hub.inline] == [(OPEN, False), (CLOSED, True)]


def test_stored_comments_are_closed_and_reopened_with_all_their_text(hub, post_after_a_push):
    post_after_a_push([CANNOT_FAIL])

    now_closed, reopened = hub.inline
    assert (now_closed["resolved"], "Closed:" in now_closed["body"]) == (True, True)
    assert OPEN.partition("\n")[2] in now_closed["body"]
    assert (reopened["resolved"], "Closed:" in reopened["body"]) == (False, False)
    assert reopened["body"].endswith(CLOSED.partition("</summary>")[2].removesuffix("</details>").strip())


@pytest.fixture
def comment_on_label(hub, post_after_a_push):
    body = f"<!-- reviewbot:finding {rounds.key(LABEL['id'])} -->\nNo test holds this change"
    return hub.thread(body)


@pytest.mark.parametrize(
    "now", [[SHARED], [{**SHARED, "severity": "note", "settled": False}], []], ids=["shared", "a note", "no finding"]
)
def test_a_gap_with_an_id_of_its_own_is_open_until_its_experiment_is_killed(
    hub, post_after_a_push, comment_on_label, now
):
    post_after_a_push([ALIASING, *now])

    assert "Round 3: 1 finding closed (`test_label`); 3 still open (" in hub.comments[0]["body"]
    assert " new (" not in hub.comments[0]["body"]
    assert (len(hub.inline), comment_on_label["resolved"], "Closed" in comment_on_label["body"]) == (3, False, False)

    hub.push({})
    post_after_a_push([ALIASING], killed=LABEL["experiments"])

    assert "Round 4: 1 finding closed (`label.py:5`); 2 still open (" in hub.comments[0]["body"]
    assert (comment_on_label["resolved"], "Closed" in comment_on_label["body"]) == (True, True)


def test_a_shared_finding_is_posted_once_no_open_comment_stands_for_it(hub, post_after_a_push, comment_on_label):
    post_after_a_push([{**SHARED, "experiments": STORE["experiments"]}], killed=LABEL["experiments"])

    assert (comment_on_label["resolved"], rounds.key("shared") in hub.inline[-1]["body"]) == (True, True)
