"""Each of the gravest findings gets an inline comment, which is posted once and folded when the finding goes."""

import re

from mutators.prose import code, count
from reviewbot.github import rounds
from reviewbot.github.anchors import anchor
from reviewbot.github.client import ApiError, Client
from reviewbot.github.payloads import Comment, PullFile
from reviewbot.github.threads import set_resolved
from reviewbot.model.finding import SEVERITIES
from reviewbot.model.report import Report
from reviewbot.report.escaping import html_prose
from reviewbot.report.markdown import inline_comment
from reviewbot.report.terminal import print_notice

MOST_COMMENTS = 5
_MARKER = "<!-- reviewbot:finding "
_CLOSED, _DISMISSED = "<b>Closed:</b>", "<b>Dismissed</b>"
# An open comment is its marker and its text. A closed one folds the text away.
_BODY = re.compile(
    rf"{_MARKER}(?P<key>\w+)(?P<closed> closed)? -->\s*"
    r"(?(closed)(?P<heading>[^\n]*)\s*)(?P<text>.*?)(?(closed)\s*</details>\s*)",
    re.DOTALL,
)


def update(client: Client, number: int, report: Report) -> None:
    """Post comments for new findings, close those whose finding is gone or dismissed, and reopen if it is back."""
    posted = _posted(client, number)
    keys = rounds.keys_by_finding(report, posted)
    commented = {finding_id for finding_id, own in keys.items() if not posted.keys().isdisjoint(own)}
    _post_review(client, number, report, commented)
    found = {key for finding in report.findings if finding.severity != "note" for key in keys[finding.id]}
    still_open, dismissers = rounds.still_open(report, posted), rounds.dismissers(report, posted)
    resolved, bodies = {}, {}  # by comment id
    for key, (comment, parts) in posted.items():
        heading = parts["heading"] or ""
        if key in found and parts["closed"]:
            resolved[comment.id], bodies[comment.id] = False, _body(key, parts["text"])
        elif key in dismissers and _DISMISSED not in heading:
            why = f"{_DISMISSED} by {html_prose(code(dismissers[key]))}"
            resolved[comment.id], bodies[comment.id] = True, _folded(key, why, parts["text"])
        elif key not in still_open and _CLOSED not in heading and rounds.is_complete(report):
            why = f"{_CLOSED} no longer found at <code>{report.head[:7]}</code>"
            resolved[comment.id], bodies[comment.id] = True, _folded(key, why, parts["text"])
    # A thread is touched only when its mark changes, so that it stays as a person has since left it.
    set_resolved(client, number, resolved)
    for comment_id, body in bodies.items():
        client.edit(f"pulls/comments/{comment_id}", body)


def key_of(comment: Comment) -> str:
    """Return the key of the finding that a comment says it is about, or ""."""
    marked = re.match(rf"{_MARKER}(\w+) ", comment.body or "")
    return marked[1] if marked else ""


def _posted(client: Client, number: int) -> dict[str, tuple[Comment, re.Match[str]]]:
    """Map each finding's key to our comment on it, and to the parts of that comment's body."""
    posted = {}
    for comment in client.own_comments(f"pulls/{number}/comments", _MARKER):
        if parts := _BODY.fullmatch(comment.body or ""):
            posted[parts["key"]] = (comment, parts)
    return posted


def _post_review(client: Client, number: int, report: Report, commented: set[str]) -> None:
    """Post the gravest findings, but for those that have a comment, which `commented` gives by their ids."""
    findings = [finding for finding in report.findings if finding.severity != "note" and finding.path]
    if all(finding.id in commented for finding in findings):
        return
    patches = {file.filename: file.patch for file in client.pages(f"pulls/{number}/files", PullFile)}
    chosen: dict[str, dict[str, object]] = {}
    for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        if len(chosen) < MOST_COMMENTS and (place := anchor(finding, patches.get(finding.path or "", ""))):
            body = _body(rounds.key(finding.id), inline_comment(report, finding, place.suggestion))
            chosen[finding.id] = {"path": finding.path, "body": body, **place.fields()}
    # Chosen before those already posted are dropped, or each rerun would add the next few.
    new = {rounds.key(finding_id): comment for finding_id, comment in chosen.items() if finding_id not in commented}
    if not new:
        return
    review = {
        "commit_id": report.head,
        "event": "COMMENT",  # a request for changes would block until the bot approved; the exit code is the gate
        "body": f"{count(len(new), 'finding')} at {code(report.head[:7])}. The summary comment has the whole review.",
        "comments": list(new.values()),
    }
    try:
        client.create(f"pulls/{number}/reviews", review, lambda: new.keys() & _posted(client, number).keys())
    except ApiError as error:
        if error.status != 422:
            raise
        print_notice(
            f"GitHub refused the inline comments: {code(error.output, limit=200)}. The findings are in the summary."
        )


def _folded(key: str, why: str, text: str) -> str:
    return _body(f"{key} closed", f"<details><summary>{why}</summary>\n\n{text}\n\n</details>")


def _body(mark: str, text: str) -> str:
    return f"{_MARKER}{mark} -->\n{text.strip()}"
