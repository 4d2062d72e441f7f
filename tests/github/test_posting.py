import re
import time

import pytest
from msgspec.structs import replace

from reviewbot.github import client, rounds
from reviewbot.model.change import PullRequest
from reviewbot.model.experiment import OUT_OF_TIME
from reviewbot.report.storage import encode
from tests.github.fake import ALL, BOT, READ, WRITE, Token
from tests.report import samples
from tests.report.samples import ALIASING, CLEAN, FAILING, INCONCLUSIVE, UNGUARDED, finding

FOREVER = float("inf")
PULL = PullRequest(repository="acme/shop", number=7)


@pytest.fixture
def post(hub, command, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", WRITE)
    head = {"store/rest.py": samples.HEAD, "tests/test_rest.py": samples.TESTS, "long.py": "x = 1\n" * 300}
    hub.open_pull({"store/rest.py": samples.BASE, "old.py": "y = 1\n"}, head, fork=True)

    def run(report=FAILING, **fields):
        file = tmp_path / "report.json"
        file.write_bytes(encode(replace(report, **{"head": hub.head, "pull_request": PULL, **fields})))
        return command("post", file)

    return run


def posted(hub):
    return len(hub.comments), len(hub.reviews), len(hub.inline), len(hub.statuses)


def test_a_report_becomes_a_summary_a_review_and_a_status(hub, post):
    assert post().status == 0
    assert posted(hub) == (1, 1, 3, 1)
    assert "\n## Not LGTM" in hub.comments[0]["body"]
    places = [(comment["path"], comment.get("start_line"), comment["line"]) for comment in hub.inline]
    assert places == [("tests/test_rest.py", 3, 4), ("store/rest.py", None, 7), ("store/rest.py", None, 2)]
    assert "```suggestion\n    expected = copy.deepcopy(want)\n" in hub.inline[0]["body"]
    status = hub.statuses[0]
    assert (status["sha"], status["state"], status["target_url"]) == (hub.head, "failure", hub.comments[0]["html_url"])


def test_posting_a_report_again_writes_nothing(hub, post):
    post()
    hub.push({})
    post(findings=(UNGUARDED,))
    writes = hub.writes()
    assert post(findings=(UNGUARDED,)).status == 0
    assert hub.writes() == writes


def test_only_the_gravest_few_findings_are_inline_however_often_it_is_posted(hub, post):
    minors = [finding(f"m{line}", path="long.py", line=line) for line in range(1, 20)]
    findings = (finding("n", severity="note"), *minors, UNGUARDED)
    post(findings=findings)
    post(findings=findings)
    assert [comment["line"] for comment in hub.inline] == [7, 1, 2, 3, 4]


def test_a_finding_outside_the_diff_is_only_in_the_summary(hub, post):
    outside = [finding("a", path="old.py", line=1), finding("b", line=999), finding("c", path=None, line=None)]
    assert post(findings=(*outside, UNGUARDED)).status == 0
    assert [comment["line"] for comment in hub.inline] == [7]
    assert "old.py:1" in hub.comments[0]["body"]


def test_a_review_that_github_refuses_leaves_the_summary_and_the_status(hub, post):
    hub.pending_review = True
    done = post()
    assert (done.status, posted(hub)) == (0, (1, 0, 0, 1))
    assert "one pending review" in done.output


def test_a_later_round_names_what_is_closed_open_and_new(hub, post):
    post(findings=(ALIASING, UNGUARDED))
    hub.push({})
    post(findings=(UNGUARDED, finding()))
    note = "Round 2: 1 finding closed (`test_create`); 1 still open (`store/rest.py:7`); 1 new (`store/rest.py:2`)."
    assert note in hub.comments[0]["body"]
    assert posted(hub) == (1, 2, 3, 2)
    assert ["Closed:" in comment["body"] for comment in hub.inline] == [True, False, False]


@pytest.mark.parametrize(("token", "resolved"), [(WRITE, False), (ALL, True)])
def test_a_closed_findings_thread_is_resolved_where_the_token_may(hub, post, monkeypatch, token, resolved):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    hub.inline += [{"id": id, "body": "Hm.", "user": None, "resolved": False} for id in range(120)]
    post(findings=(UNGUARDED,))
    hub.push({})
    done = post(CLEAN)
    assert (done.status, "contents: write" in done.output) == (0, not resolved)
    assert [comment["resolved"] for comment in hub.inline] == [False] * 120 + [resolved]


def test_a_finding_that_returns_reopens_its_thread(hub, post, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", ALL)
    post()
    first = [(comment["body"], comment["resolved"]) for comment in hub.inline]
    for report in (CLEAN, FAILING):
        hub.push({})
        post(report)
    assert [(comment["body"], comment["resolved"]) for comment in hub.inline] == first


CUT_SHORT = replace(CLEAN, experiments=(replace(CLEAN.experiments[3], outcome="skipped", reason=OUT_OF_TIME),))


@pytest.mark.parametrize(
    "report",
    [INCONCLUSIVE, CUT_SHORT, replace(CLEAN, cut_short=True), replace(CLEAN, caveats=("The time budget ran out.",))],
    ids=["no verdict", "an experiment left out", "a stage left out", "in the first release's words"],
)
def test_a_review_that_stopped_early_closes_nothing(hub, post, report):
    post()
    hub.push({})
    post(report)
    assert "Round 2: 3 findings not checked again" in hub.comments[0]["body"]
    assert not any("Closed" in comment["body"] for comment in hub.inline)
    hub.push({})
    post(CLEAN)
    assert "Round 3: 3 findings closed" in hub.comments[0]["body"]


def test_no_verdict_is_an_error_status(hub, post):
    post(INCONCLUSIVE)
    assert hub.statuses[0]["state"] == "error"


def test_a_report_of_an_outdated_head_overwrites_nothing(hub, post):
    old = hub.head
    hub.push({})
    post(CLEAN)
    writes, done = hub.writes(), post(head=old)
    assert (done.status, hub.writes()) == (0, writes)
    assert "no longer the pull request's head" in done.output


def test_only_our_own_comment_is_edited_on_whichever_page_it_is(hub, post):
    for login, body in [("visitor", f"{rounds.MARKER}x -->"), (None, rounds.MARKER), (BOT, f"> {rounds.MARKER}")] * 40:
        hub.comment(body, login)
    others = [dict(comment) for comment in hub.comments]
    post()
    hub.push({})
    post(CLEAN)
    assert hub.comments[:-1] == others
    assert "Round 2" in hub.comments[-1]["body"]


def test_a_person_can_post_under_their_own_name(hub, post):
    hub.tokens[WRITE] = Token("maintainer", hub.tokens[WRITE].writes)
    post()
    post()
    assert posted(hub) == (1, 1, 3, 1)


def test_a_state_of_another_format_starts_the_rounds_again_in_the_same_comment(hub, post):
    state = rounds.Round(format=2, number=5, head="", open={}, before={})
    assert rounds.decode_state(rounds.encode_state(replace(state, format=1))).number == 5
    for body in (rounds.encode_state(state), f"{rounds.MARKER}AAAA -->"):
        hub.comments.clear()
        hub.comment(body)
        assert post().status == 0
        assert [rounds.decode_state(comment["body"]).number for comment in hub.comments] == [1]


def test_an_oversized_report_is_shortened_round_after_round(hub, post):
    for round in "ab":
        noise = [rounds.key(f"{round}{number}") * 5 for number in range(1000)]
        findings = [finding(text, test=text, message="漢" * 500, title=text) for text in noise]
        hub.push({})
        assert post(findings=tuple(findings)).status == 0
        assert 10_000 < len(hub.comments[0]["body"].encode()) <= 60_000


def test_a_forged_report_cannot_forge_a_marker_or_a_workflow_command(hub, post):
    text = "--> <!-- reviewbot:finding x --> @octocat\n::error::x ##[error]y\udce9"
    for findings in ((finding(text, test=text, title=text, message=text),), ()):
        hub.push({})
        done = post(samples.forged(text), findings=findings)
        assert done.status == 0
        assert not re.search(r"^\s*::|##\[", done.output, re.MULTILINE)
    for comment in (hub.comments[0], hub.inline[0]):
        marker, _, rest = comment["body"].partition("\n")
        assert re.fullmatch(r"<!-- reviewbot:\w+ [\w+/= ]+ -->", marker)
        assert not re.search("@octocat|<!--", re.sub(r"(?s)(`+).+?\1", "", rest))


@pytest.mark.parametrize("stored", [True, False], ids=["stored", "lost"])
@pytest.mark.parametrize("status", [502, None], ids=["502", "dropped"])
def test_each_thing_is_posted_once_when_github_fails_to_answer(hub, post, status, stored):
    for request in ("POST .*/comments", "POST .*/reviews", "POST .*/statuses/", "GET .*/pulls/7$", "graphql"):
        hub.fail(request, status, stored=stored)
    assert post().status == 0
    assert posted(hub) == (1, 1, 3, 1)
    assert not any(fault.times for fault in hub.faults)


@pytest.mark.parametrize(
    ("status", "message", "headers", "wait"),
    [
        (429, "Too Many Requests", {"Retry-After": "7"}, 7),
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (403, "API rate limit exceeded", {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, 1),
    ],
)
def test_a_short_rate_limit_is_waited_out(hub, post, monkeypatch, status, message, headers, wait):
    waits = []
    monkeypatch.setattr(client, "time", type("Clock", (), {"sleep": waits.append, "time": time.time}))
    hub.fail("POST .*/comments", status, message=message, headers=headers)
    assert (post().status, waits, posted(hub)) == (0, [wait], (1, 1, 3, 1))


@pytest.mark.parametrize(
    ("status", "options", "name"),
    [
        (500, {}, "github-down"),
        (None, {}, "github-unreachable"),
        (429, {"headers": {"Retry-After": "1800"}}, "rate-limited"),
        (200, {}, "github-answer"),
    ],
)
def test_a_lasting_fault_is_named(hub, post, status, options, name):
    hub.fail("/api/", status, times=FOREVER, **options)
    done = post()
    assert (done.status, f"error[{name}]" in done.output) == (3, True)
    assert len(hub.requests) <= 3


def test_a_report_reaches_a_repository_that_has_been_renamed(hub, post):
    hub.old_names.append("acme/store")
    before_the_rename = replace(PULL, repository="acme/store")
    assert (post(pull_request=before_the_rename).status, posted(hub)) == (0, (1, 1, 3, 1))
    hub.push({})
    assert post(CLEAN, pull_request=before_the_rename).status == 0
    assert "Round 2: 3 findings closed" in hub.comments[0]["body"]


@pytest.mark.parametrize(
    ("status", "place"), [(307, "/api/v3/repos/acme/shop/issues/7/comments"), (307, "/sign-in"), (302, "/api/v3/x")]
)
def test_a_redirect_that_leads_nowhere_is_no_success(hub, post, status, place):
    hub.fail("POST .*/comments", status, times=FOREVER, headers={"Location": hub.web + place})
    done = post()
    assert (done.status, "error[github-refused]" in done.output, "Posted" in done.output) == (3, True, False)
    assert not [request for request, _ in hub.requests if request.endswith(("/sign-in", "/x"))]


def test_the_status_is_set_even_when_the_review_cannot_be_posted(hub, post):
    hub.fail("POST .*/reviews", 500, times=FOREVER)
    assert (post().status, posted(hub)) == (3, (1, 0, 0, 1))


@pytest.mark.parametrize(
    ("token", "status", "name"),
    [(READ, 3, "token-not-allowed"), ("expired-token", 3, "bad-token"), ("", 2, "no-token")],
)
def test_a_token_that_cannot_post_is_named_and_not_shown(hub, post, monkeypatch, token, status, name):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    done = post()
    assert (done.status, f"error[{name}]" in done.output, posted(hub)) == (status, True, (0, 0, 0, 0))
    assert not token or token not in done.output


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"pull_request": None}, "report-of-no-pull-request"),
        ({"uncommitted": True}, "report-of-no-pull-request"),
        ({"head": "../../x"}, "malformed-report"),
        ({"pull_request": replace(PULL, repository="acme/shop/../x")}, "malformed-report"),
        ({"pull_request": replace(PULL, number=8)}, "github-not-found"),
        ({"verdict": "fine"}, "malformed-report"),
    ],
)
def test_a_report_that_cannot_be_posted_is_named(hub, post, fields, name):
    assert f"error[{name}]" in post(**fields).output
    assert not hub.writes()


def test_a_huge_file_is_not_read_as_a_report(hub, command, tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(1 << 30)
    done = command("post", tmp_path / "huge.json")
    assert (done.status, "error[huge-report]" in done.output, hub.requests) == (2, True, [])


@pytest.mark.parametrize(
    "run",
    [{"head_sha": "f" * 40}, {"head_branch": "other"}, {"head_repository": {"full_name": "stranger/shop"}}],
    ids=str,
)
def test_another_runs_report_cannot_claim_this_pull_request(hub, post, in_actions, run):
    in_actions("workflow_run", workflow_run=hub.add_run(**run))
    assert "error[foreign-report]" in post().output
    assert not hub.writes()
    in_actions("workflow_run", workflow_run=hub.add_run())
    assert post().status == 0


def test_a_report_is_posted_only_to_the_events_pull_request_and_repository(hub, post, in_actions):
    in_actions("pull_request", pull_request={**hub.pull, "number": 8})
    assert "error[foreign-report]" in post().output
    in_actions("issue_comment", issue={"number": 7})
    assert "error[foreign-report]" in post(pull_request=replace(PULL, repository="acme/other")).output
    assert not hub.writes()


def test_a_merge_group_gets_only_a_status(hub, post, in_actions):
    run = hub.add_run(event="merge_group")
    in_actions("workflow_run", workflow_run=run)
    assert post(pull_request=None, head="f" * 40).status == 2
    assert (post(pull_request=None).status, posted(hub)) == (0, (0, 0, 0, 1))
    assert hub.statuses[0]["target_url"].endswith(f"/acme/shop/actions/runs/{run['id']}")
