"""The change adds a comment that turns experiments and findings off."""

from collections import Counter
from collections.abc import Iterable, Iterator

from mutators.prose import code
from reviewbot.model.change import Suppressor
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id


def find(comments: Iterable[Suppressor]) -> Iterator[Finding]:
    alike: Counter[tuple[str, str]] = Counter()
    for comment in (comment for comment in comments if comment.new):
        path, first, last = comment.covers.path, comment.covers.first, comment.covers.last
        alike[path, comment.reason] += 1
        lines = f"Line {first} is" if first == last else f"Lines {first} to {last} are"
        reason = f"Its reason: {code(comment.reason, limit=200)}." if comment.reason else "It gives no reason."
        yield Finding(
            id=short_id("suppression", path, comment.reason, str(alike[path, comment.reason])),
            kind="suppression",
            severity="note",
            path=path,
            line=comment.line,
            test=None,
            title="This change adds a comment that turns the review off",
            message=f"{lines} not checked, in this review or in later ones. {reason}",
            advice="Remove the comment and test that code, unless no test can.",
            experiments=(),
            fix=None,
        )
