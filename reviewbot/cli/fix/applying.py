"""Proved fixes are written to the working tree here."""

from collections.abc import Sequence
from pathlib import Path

from mutators.edits import apply, by_path, overlap
from mutators.model import Edit, Edits
from mutators.prose import code
from reviewbot.change.partial import with_all_files
from reviewbot.change.patches import edits_of
from reviewbot.change.targets import find_commit, is_in_history
from reviewbot.change.tree import GitTree
from reviewbot.cli.fix.combining import clash, combinable, in_order
from reviewbot.errors import UsageError
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report
from reviewbot.runners.janitor import scratch_folder

_REVIEW_AGAIN = "Nothing was changed. Run `reviewbot run` again, and then `reviewbot fix`."


def apply_fixes(report: Report, wanted: Sequence[Finding], checkout: Path) -> list[Finding]:
    """Apply the findings' fixes, except any that clashes with an earlier one, and return those applied.

    Each file is rebuilt from its reviewed text, so fixes that share an import can be applied together or one by one.
    """
    if not find_commit(checkout, report.head):
        cause = f"This checkout does not have the reviewed commit {code(report.head[:7])}."
        raise UsageError("moved-on", cause, "Check out the reviewed branch first.")
    with scratch_folder() as scratch:
        head = GitTree(with_all_files(checkout, [report.head], scratch), report.head)
        return _apply(report, wanted, checkout, head)


def _apply(report: Report, wanted: Sequence[Finding], checkout: Path, head: GitTree) -> list[Finding]:
    uncommitted = {file.path: file.source.encode() for file in report.files if report.uncommitted}

    def reviewed(path: str) -> bytes | None:
        return uncommitted.get(path) or head.read(path)

    # On another branch the test files may well be the same, while the code that a fix calls is not there.
    if not is_in_history(checkout, report.head):
        for path in sorted({finding.path for finding in wanted if finding.path and not finding.test}):
            _WorkingFile(checkout, path, reviewed(path) or b"").applied_edits(())

    fixes: dict[str, Edits] = {}  # by patch, which the findings of one function share
    for patch in dict.fromkeys(finding.fix for finding in report.findings if finding.fix):
        if (edits := edits_of(patch, reviewed)) is not None:
            fixes[patch] = combinable(edits, reviewed)
    wanted_edits: dict[str, Edits] = {}
    for finding in wanted:
        edits = fixes.get(finding.fix or "")
        if edits is None:
            raise UsageError("moved-on", f"The fix for {code(finding.id)} does not fit this checkout.", _REVIEW_AGAIN)
        wanted_edits[finding.id] = edits
    paths = by_path(edit for edits in wanted_edits.values() for edit in edits)
    files = {path: _WorkingFile(checkout, path, reviewed(path) or b"") for path in paths}

    # An earlier `reviewbot fix` may have applied any of the report's fixes, and those must stay.
    known = by_path(in_order(edit for edits in fixes.values() for edit in edits))
    chosen: Edits = ()
    for path, file in files.items():
        chosen += file.applied_edits(known[path])
    applied = []
    for finding in wanted:
        combined = chosen + wanted_edits[finding.id]
        if not clash(combined):
            chosen = combined
            applied.append(finding)
    for path, file in files.items():
        file.write([edit for edit in known[path] if edit in chosen])
    return applied


class _WorkingFile:
    def __init__(self, checkout: Path, path: str, reviewed: bytes) -> None:
        self.path, self.file, self.reviewed = path, checkout / path, reviewed
        if not self.file.resolve().is_relative_to(checkout.resolve()):
            raise UsageError("moved-on", f"{code(path)} leads out of this checkout.", _REVIEW_AGAIN)
        current = self.file.read_bytes() if self.file.is_file() else b""
        self.has_crlf = b"\r\n" in current and b"\r\n" not in reviewed  # git converted it on checkout
        self.current = current.replace(b"\r\n", b"\n") if self.has_crlf else current

    def applied_edits(self, edits: Sequence[Edit]) -> Edits:
        """Find those of `edits` that turn the reviewed text into what the file holds now, or fail."""
        pending: list[tuple[int, Edits]] = [(0, ())]  # the first edit left to try, and those taken so far
        while pending:
            first_index, applied = pending.pop()
            text = apply(self.reviewed, applied)
            if text == self.current:
                return applied
            for next_index, edit in enumerate(edits[first_index:], first_index + 1):
                if not overlap((*applied, edit)):
                    edit_start = len(text) - (len(self.reviewed) - edit.start)
                    if self.current.startswith(text[:edit_start] + edit.text):
                        pending.append((next_index, (*applied, edit)))
        raise UsageError("moved-on", f"{code(self.path)} has changed since the review.", _REVIEW_AGAIN)

    def write(self, edits: Sequence[Edit]) -> None:
        if (text := apply(self.reviewed, edits)) != self.current:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_bytes(text.replace(b"\n", b"\r\n") if self.has_crlf else text)
