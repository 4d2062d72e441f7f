"""Applies proved fixes to the working tree."""

from collections.abc import Sequence
from pathlib import Path

from mutators.edits import apply, by_path, overlap
from mutators.model import Edit, Edits
from mutators.prose import code
from reviewbot.change.patches import edits_of
from reviewbot.change.targets import find_commit
from reviewbot.change.tree import GitTree
from reviewbot.errors import UsageError
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report

_REVIEW_AGAIN = "Nothing was changed. Run `reviewbot run` again, and then `reviewbot fix`."


def apply_fixes(report: Report, wanted: Sequence[Finding], checkout: Path) -> list[Finding]:
    """Returns those that are now in place: all but any that edit the same lines as an earlier one.

    Each file is rebuilt from its reviewed text, so fixes that share an import can be applied together or one by one.
    """
    if not find_commit(checkout, report.head):
        cause = f"This checkout does not have the reviewed commit {code(report.head[:7])}."
        raise UsageError("moved-on", cause, "Check out the reviewed branch first.")
    head = GitTree(checkout, report.head)
    uncommitted = {file.path: file.source.encode() for file in report.files if report.uncommitted}

    def reviewed(path: str) -> bytes | None:
        return uncommitted.get(path) or head.read(path)

    fixes = {finding.id: edits_of(finding.fix, reviewed) for finding in report.findings if finding.fix}
    if unfit := next((finding for finding in wanted if fixes[finding.id] is None), None):
        raise UsageError("moved-on", f"The fix for {code(unfit.id)} does not fit this checkout.", _REVIEW_AGAIN)
    known = by_path(edit for edits in fixes.values() for edit in edits or ())
    files = {
        edit.path: _File(checkout, edit.path, reviewed(edit.path) or b"")
        for each in wanted
        for edit in fixes[each.id] or ()
    }
    chosen: Edits = tuple(edit for path, file in files.items() for edit in file.edits_in_place(known[path]))
    applied = []
    for finding in wanted:
        if not overlap(more := chosen + (fixes[finding.id] or ())):
            chosen = more
            applied.append(finding)
    for path, file in files.items():
        file.write([edit for edit in known[path] if edit in chosen])
    return applied


class _File:
    def __init__(self, checkout: Path, path: str, reviewed: bytes) -> None:
        self.path, self.file, self.reviewed = path, checkout / path, reviewed
        if not self.file.resolve().is_relative_to(checkout.resolve()):
            raise UsageError("moved-on", f"{code(path)} leads out of this checkout.", _REVIEW_AGAIN)
        current = self.file.read_bytes() if self.file.is_file() else b""
        self.converted = b"\r\n" in current and b"\r\n" not in reviewed  # by git, on checkout
        self.current = current.replace(b"\r\n", b"\n") if self.converted else current

    def edits_in_place(self, edits: Sequence[Edit]) -> Edits:
        """Those of `edits` that make the reviewed text what the file is now."""
        pending: list[tuple[int, Edits]] = [(0, ())]
        while pending:
            index, made = pending.pop()
            text = apply(self.reviewed, made)
            if text == self.current:
                return made
            for later, edit in enumerate(edits[index:], index + 1):
                if not overlap((*made, edit)):
                    settled = len(text) - (len(self.reviewed) - edit.start)
                    if self.current.startswith(text[:settled] + edit.text):
                        pending.append((later, (*made, edit)))
        raise UsageError("moved-on", f"{code(self.path)} has changed since the review.", _REVIEW_AGAIN)

    def write(self, edits: Sequence[Edit]) -> None:
        if (text := apply(self.reviewed, edits)) != self.current:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_bytes(text.replace(b"\n", b"\r\n") if self.converted else text)
