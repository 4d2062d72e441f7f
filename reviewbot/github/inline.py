"""Each of the gravest findings gets an inline comment, which is posted once and marked when the finding is closed."""

import re

from mutators.prose import code, count
from reviewbot.github import rounds
from reviewbot.github.anchors import anchor
from reviewbot.github.client import ApiError, Client
from reviewbot.github.payloads import Comment, PullFile
from reviewbot.github.threads import set_resolved
from reviewbot.model.finding import SEVERITIES
from reviewbot.model.report import Report
from reviewbot.report.markdown import inline_comment
from reviewbot.report.terminal import print_notice

MOST_COMMENTS = 5
_MARKER = "<!-- reviewbot:finding "
# An open comment is its marker and its text. A closed one folds the text away.
_BODY = re.compile(
    rf"{_MARKER}(?P<key>\w+)(?P<closed> closed)? -->\s*(?(closed)[^\n]*\s*)(?P<text>.*?)(?(closed)\s*</details>\s*)",
    re.DOTALL,
)


def update(client: Client, number: int, report: Report) -> None:
    """Post comments for new findings, close those whose finding has gone, and reopen those whose finding is back."""
    posted = _posted(client, number)
    keys = rounds.keys_by_finding(report, posted)
    commented = {finding_id for finding_id, own in keys.items() if not posted.keys().isdisjoint(own)}
    _post_review(client, number, report, commented)
    found = {key for finding in report.findings if finding.severity != "note" for key in keys[finding.id]}
    still_open = rounds.still_open(report, posted)
    resolved, bodies = {}, {}  # by comment id
    for key, (comment, parts) in posted.items():
        if key in found and parts["closed"]:
            resolved[comment.id] = False
            bodies[comment.id] = _body(key, parts["text"])
        elif key not in still_open and not parts["closed"] and rounds.is_complete(report):
            closed = f"<summary><b>Closed:</b> no longer found at <code>{report.head[:7]}</code></summary>"
            resolved[comment.id] = True
            bodies[comment.id] = _body(f"{key} closed", f"<details>{closed}\n\n{parts['text']}\n\n</details>")
    # A thread is touched only when its mark changes, so that it stays as a person has since left it.
    set_resolved(client, number, resolved)
    for comment_id, body in bodies.items():
        client.edit(f"pulls/comments/{comment_id}", body)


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


def _body(mark: str, text: str) -> str:
    return f"{_MARKER}{mark} -->\n{text.strip()}"
