"""A finished report is handed to GitHub here. PyGithub is slow to import, so it is imported only to post."""

from reviewbot.change.model import Target
from reviewbot.errors import UsageError
from reviewbot.github import actions
from reviewbot.github.server import configured_server, require_token
from reviewbot.model.report import Report


def check_can_post(target: Target) -> None:
    """Fail before a review that could not be posted."""
    group = actions.event().merge_group
    if not target.pull_request and not (group and group.head_sha == target.head):
        raise UsageError(
            "nowhere-to-post",
            "`--post` needs a pull request to post to.",
            "Name one as the target: `123`, `owner/repo#123` or its URL.",
        )
    require_token(configured_server())


def publish(report: Report, *, post: bool) -> None:
    if actions.in_workflow():
        from reviewbot.github.gate import show

        show(report)
    if post:
        from reviewbot.github.posting import post_report

        post_report(report)
