"""A `/reviewbot` comment asks GitHub to rerun the pull request's own workflow, so no project code runs here.

A comment's workflow has a token that can write and shares the default branch's cache. The rerun has neither.
"""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from mutators.prose import code
from reviewbot.errors import NoVerdictError
from reviewbot.github import actions, dismissals
from reviewbot.github.client import ApiError, Client
from reviewbot.github.discussion import DISMISS, Discussion, Request, command_lines, read_discussion
from reviewbot.github.payloads import Comment, Event, Pull, WorkflowRun, WorkflowRuns
from reviewbot.github.server import configured_server, require_token
from reviewbot.report.terminal import print_notice

RUN = "/reviewbot run"
POLL_SECONDS = 20


def answer_comment(workflow: str, wait: bool) -> None:
    event, server = actions.event(), configured_server()
    number, comment = _pull_number(event), event.comment
    is_run = bool(comment and (comment.body or "").partition("\n")[0].split() == RUN.split())
    if not number or (comment and not is_run and not command_lines(comment)):
        print_notice(f"The event is not a {code(RUN)} or {code(DISMISS)} comment on a pull request.")
        return
    client = Client(server, actions.repository(), require_token(server))
    if comment and not client.may_write(comment.login):
        print_notice(f"Commands are only for people with write access, which {code(comment.login)} lacks.")
        return
    if comment and is_run:
        run = _run_again(client, workflow, number, comment)
    else:
        run = _run_with_dismissals(client, workflow, number)
    if run and wait:
        latest = _new_attempt(client, run)
        while not latest or latest.status != "completed":
            time.sleep(POLL_SECONDS)
            latest = _new_attempt(client, run)
        if latest.conclusion in ("success", "failure"):
            actions.set_outputs({"run-id": run.id, "head": run.head_sha})


def _pull_number(event: Event) -> int | None:
    """Find the pull request. A reply's run has it in its title, which a fork can forge: it only says where to look."""
    if run := event.workflow_run:
        found = re.search(r"#([0-9]{1,10})$", run.display_title)
        return int(found[1]) if found else None
    return event.issue.number if event.comment and event.issue and event.issue.pull_request is not None else None


def _run_again(client: Client, workflow: str, number: int, comment: Comment) -> WorkflowRun | None:
    """Rerun the review, and return the run as it was before. Return None if it is under way."""
    run = _latest_run(client, workflow, client.pull(number))
    if run.status != "completed":
        print_notice("The review is running already.")
        return None
    _rerun(client, run, [comment])
    return run


def _run_with_dismissals(client: Client, workflow: str, number: int) -> WorkflowRun | None:
    """Rerun the review if it began before a dismissal was written, since it reads them as it starts."""
    discussion = read_discussion(client, number)
    standing = dismissals.standing(discussion)
    asking = []
    for request in discussion.requests:
        dismissal = standing.get(request.name)
        if dismissal and (dismissal.fingerprint or dismissal.commit):
            asking.append(request.comment)
        else:
            _explain(client, number, discussion, request)
    while asking:
        run = _latest_run(client, workflow, client.pull(number))  # a push while waiting brings another run
        asking = [comment for comment in asking if comment.updated_at >= run.run_started_at]
        if asking and run.status == "completed":
            _rerun(client, run, asking)
            return run
        if asking:
            time.sleep(POLL_SECONDS)
    print_notice("There is no dismissal that the latest review has missed.")
    return None


def _explain(client: Client, number: int, discussion: Discussion, request: Request) -> None:
    """Tell someone, once, why their request dismisses nothing."""
    if not request.key:
        why = f"it names no finding. Write `{DISMISS} ID REASON`, or reply in the finding's own thread."
    elif not request.reason:
        why = "it gives no reason. Write it again, with the reason on the same line."
    elif not discussion.state:
        why = (
            f"there is no summary comment, or someone has edited it. Comment `{RUN}`, then dismiss the finding again."
            " A fork's pull request gets a summary only with the workflows of `reviewbot init --forks`."
        )
    else:
        why = "the summary had no such finding, or has been lost since. Take the id from it, and write it again."
    marker, path = f"<!-- reviewbot:answer {request.name} -->", f"issues/{number}/comments"
    if not any((comment.body or "").startswith(marker) for comment in discussion.comments):
        body = f"{marker}\n[This request]({request.comment.html_url}) dismisses nothing: {why}"
        client.create(path, {"body": body}, lambda: client.own_comments(path, marker))


def _rerun(client: Client, run: WorkflowRun, comments: Sequence[Comment]) -> None:
    try:
        client.create(f"actions/runs/{run.id}/rerun", {}, lambda: _new_attempt(client, run))
    except ApiError:
        if not _new_attempt(client, run):  # else another comment's job was quicker
            raise
    for comment in comments:
        kind = "pulls" if comment.pull_request_url else "issues"
        with suppress(ApiError):  # only a courtesy
            client.create(f"{kind}/comments/{comment.id}/reactions", {"content": "rocket"}, lambda: True)
    print_notice(f"Started the review of {code(run.head_sha[:7])} again.")


def _new_attempt(client: Client, run: WorkflowRun) -> WorkflowRun | None:
    latest = client.get(f"actions/runs/{run.id}", WorkflowRun)
    return latest if latest.run_attempt > run.run_attempt else None


def _latest_run(client: Client, workflow: str, pull: Pull) -> WorkflowRun:
    path = f"actions/workflows/{quote(workflow)}/runs?event=pull_request&head_sha={pull.head.sha}&per_page=100"
    runs = [run for run in client.get(path, WorkflowRuns).workflow_runs if run.is_of(pull)]
    # Letting a newcomer's code run for the first time is for GitHub's own button.
    if started := [run for run in runs if run.conclusion != "action_required"]:
        return max(started, key=lambda run: run.id)
    raise NoVerdictError(
        "nothing-to-rerun",
        f"{code(workflow)} has not run for {code(pull.head.sha[:7])}.",
        "Approve its run if one is waiting. Otherwise resolve any conflict and push, or close and reopen.",
    )
