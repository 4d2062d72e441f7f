"""A finished report is put on its pull request. It may come from a fork, so nothing in it is taken on trust."""

import re

from mutators.prose import code
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.github import actions, dismissals, inline, rounds
from reviewbot.github.client import Client
from reviewbot.github.discussion import Discussion, read_discussion
from reviewbot.github.names import COMMIT, REPOSITORY
from reviewbot.github.payloads import Comment, Event, Pull, Status
from reviewbot.github.server import configured_server, require_token
from reviewbot.model.report import Report
from reviewbot.report.escaping import cut, markdown_prose
from reviewbot.report.headline import headline
from reviewbot.report.markdown import summary
from reviewbot.report.terminal import print_notice

STATUS_CONTEXT = "reviewbot"
_LONGEST_COMMENT = 60_000  # bytes; GitHub's own limit is undocumented, and about 65,536
_STATES = {"pass": "success", "fail": "failure", "inconclusive": "error"}


def post_report(report: Report) -> None:
    event, server = actions.event(), configured_server()
    _refuse_unpostable(report, event)
    named = report.pull_request
    client = Client(server, named.repository if named else actions.repository(), require_token(server))
    if not named:
        _set_status(client, report, actions.run_url())
        print_notice("Set the commit status of the merge group.")
        return
    pull = client.pull(named.number)
    _refuse_foreign(report, pull, event)
    if pull.head.sha != report.head:
        print_notice(f"Nothing was posted: {code(report.head[:7])} is no longer the pull request's head.")
        return
    discussion = read_discussion(client, pull.number)
    report = dismissals.apply(report, dismissals.standing(discussion).values())
    comment = _post_summary(client, pull.number, report, discussion)
    try:
        inline.update(client, pull.number, report)
    finally:  # the status may be a required check
        _set_status(client, report, comment.html_url if comment else None)
    print_notice(f"Posted to {code(pull.html_url, limit=300)}.")


def _refuse_unpostable(report: Report, event: Event) -> None:
    named = report.pull_request
    if report.shard:
        raise UsageError("shard-not-merged", "This report is one shard.", "Post what `reviewbot merge` makes of them.")
    if report.uncommitted or not (named or _merge_group_head(event) == report.head):
        raise UsageError(
            "report-of-no-pull-request",
            "This report is not of a pull request.",
            "Write it with `reviewbot run NUMBER --json FILE`.",
        )
    if not re.fullmatch(COMMIT, report.head) or (named and not re.fullmatch(REPOSITORY, named.repository)):
        cure = "Give it a file written by `reviewbot run --json FILE`."
        raise UsageError("malformed-report", "The report's commit or repository has no valid name.", cure)
    if named and _is_about_a_review(event) and named.repository.lower() != actions.repository().lower():
        raise _foreign_report_error()


def _merge_group_head(event: Event) -> str | None:
    if event.workflow_run and event.workflow_run.event == "merge_group":
        return event.workflow_run.head_sha
    return event.merge_group.head_sha if event.merge_group else None


def _is_about_a_review(event: Event) -> bool:
    return bool(event.workflow_run or event.pull_request or event.merge_group or event.issue)


def _refuse_foreign(report: Report, pull: Pull, event: Event) -> None:
    """Refuse a report that is not of the pull request in the workflow's event, which a fork cannot forge."""
    if run := event.workflow_run:
        belongs = run.head_sha == report.head and run.is_of(pull)
    elif subject := event.pull_request or event.issue:
        belongs = subject.number == pull.number
    else:
        belongs = not event.merge_group
    if not belongs:
        raise _foreign_report_error()


def _foreign_report_error() -> NoVerdictError:
    return NoVerdictError(
        "foreign-report",
        "The report names another pull request or commit than the one that started this workflow.",
        "Nothing was posted. Look at what the pull request does to its workflow and its tests: it may be forged.",
    )


def _post_summary(client: Client, number: int, report: Report, discussion: Discussion) -> Comment | None:
    path = f"issues/{number}/comments"

    def find() -> Comment | None:
        comments = client.own_comments(path, rounds.MARKER)
        return comments[0] if comments else None

    comment = find()
    last = rounds.decode_state(comment.body or "") if comment else None
    standing = dismissals.standing(discussion)
    current = dismissals.recorded(rounds.next_round(last, report), report, standing, discussion.threads)
    news = f"{rounds.note(current, report)} {dismissals.lapses(report, standing.values())}".strip()
    state, ending = f"{rounds.encode_state(current)}\n", f"\n{markdown_prose(dismissals.invitation(report))}"
    body = state + summary(report, _LONGEST_COMMENT - len(state) - len(ending.encode()), news) + ending
    if not comment:
        client.create(path, {"body": body}, find)
        return find()
    if body.strip() != (comment.body or "").strip():
        client.edit(f"issues/comments/{comment.id}", body)
    return comment


def _set_status(client: Client, report: Report, url: str | None) -> None:
    status = Status(STATUS_CONTEXT, _STATES[report.verdict], cut(headline(report), 140))

    def is_set() -> bool:
        newest_first = client.pages(f"commits/{report.head}/statuses", Status)
        return next((earlier for earlier in newest_first if earlier.context == STATUS_CONTEXT), None) == status

    if not is_set():
        fields = {"context": status.context, "state": status.state, "description": status.description}
        client.create(f"statuses/{report.head}", {**fields, "target_url": url or None}, is_set)
