"""A `/reviewbot run` comment asks GitHub to rerun the pull request's own workflow, so no project code runs here.

A comment's workflow has a token that can write and shares the default branch's cache. The rerun has neither.
"""

import time
from contextlib import suppress
from urllib.parse import quote

from mutators.prose import code
from reviewbot.errors import NoVerdictError
from reviewbot.github import actions
from reviewbot.github.client import ApiError, Client
from reviewbot.github.payloads import Permission, Pull, WorkflowRun, WorkflowRuns
from reviewbot.github.server import configured_server, require_token
from reviewbot.report.terminal import print_notice

COMMAND = "/reviewbot run"
POLL_SECONDS = 20


def answer_comment(workflow: str, wait: bool) -> None:
    event, server = actions.event(), configured_server()
    comment, issue = event.comment, event.issue
    if not (comment and comment.user and issue and issue.pull_request is not None and _is_command(comment.body or "")):
        print_notice(f"The event is not a {code(COMMAND)} comment on a pull request.")
        return
    client = Client(server, actions.repository(), require_token(server))
    if not _may_write(client, comment.user.login):
        print_notice(f"{code(COMMAND)} is only for people with write access, which {code(comment.user.login)} lacks.")
        return
    run = _latest_run(client, workflow, client.pull(issue.number))
    if run.status != "completed":
        print_notice("The review is running already.")
        return

    def new_attempt() -> WorkflowRun | None:
        latest = client.get(f"actions/runs/{run.id}", WorkflowRun)
        return latest if latest.run_attempt > run.run_attempt else None

    client.create(f"actions/runs/{run.id}/rerun", {}, new_attempt)
    with suppress(ApiError):  # only a courtesy
        client.create(f"issues/comments/{comment.id}/reactions", {"content": "rocket"}, lambda: True)
    print_notice(f"Started the review of {code(run.head_sha[:7])} again.")
    if wait:
        latest = new_attempt()
        while not latest or latest.status != "completed":
            time.sleep(POLL_SECONDS)
            latest = new_attempt()
        if latest.conclusion in ("success", "failure"):
            actions.set_outputs({"run-id": run.id, "head": run.head_sha})


def _is_command(body: str) -> bool:
    return body.partition("\n")[0].split() == COMMAND.split()


def _may_write(client: Client, login: str) -> bool:
    """Ask GitHub whether someone may write, since the event's `author_association` is no permission."""
    try:
        return client.get(f"collaborators/{quote(login)}/permission", Permission).permission in ("admin", "write")
    except ApiError as error:
        if error.status == 404:
            return False
        raise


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
