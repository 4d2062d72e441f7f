"""A pull request that an earlier release commented on goes on from those comments."""

import json

import pytest

from reviewbot.github import rounds
from tests.github.fake import ALL, BOT
from tests.samples import RELEASE_0_1_0

REPORT = json.loads((RELEASE_0_1_0 / "report.json").read_bytes())
SUMMARY, OPEN, CLOSED = (
    (RELEASE_0_1_0 / name).read_text(encoding="utf-8")
    for name in ("summary-comment.md", "inline-comment.md", "inline-comment-closed.md")
)
ALIASING = REPORT["findings"][0]  # the finding of the open comment
CANNOT_FAIL = {**ALIASING, "id": "fb9fbe8d", "test": "test_label.py::test_width"}  # has the id of the closed one's


@pytest.fixture
def post_after_a_push(hub, command, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", ALL)
    hub.open_pull({}, {file["path"]: file["source"] for file in REPORT["files"]})
    hub.comment(SUMMARY)
    for body in (OPEN, CLOSED):
        hub.inline.append({"id": next(hub.ids), "body": body, "user": {"login": BOT}, "resolved": body == CLOSED})

    def post(findings):
        (tmp_path / "report.json").write_text(json.dumps({**REPORT, "head": hub.head, "findings": findings}))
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
    post_after_a_push([ALIASING])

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
