"""A brief says only what to do, in plain lines for a coding agent or a hook."""

from collections.abc import Iterator, Sequence

from mutators.prose import code, count, sentence_list
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report
from reviewbot.report import wording
from reviewbot.report.escaping import one_line, visible

_RED_TESTS = ("failing-test", "regression")


def to_do(report: Report) -> list[Finding]:
    """List the findings that ask for an edit. Notes do not, and while a test fails the others must wait."""
    findings = [finding for finding in report.findings if finding.severity != "note"]
    return [finding for finding in findings if finding.kind in _RED_TESTS] or findings


def heading(finding: Finding) -> str:
    """Write a finding's first line as a compiler would, in prose."""
    where = f"{finding.path}:{finding.line}" if finding.path else "description"
    return f"{where}: {finding.severity}: {wording.title(finding)}."


def steps(finding: Finding, report: Report) -> list[str]:
    """Say in prose what closes a finding: the command that does, and what that leaves to be written by hand."""
    if fixer := closed_by(finding, report.findings):
        return [f"Run {code(wording.command('fix', fixer.id))}.", *left_by_fix(finding)]
    return by_hand(finding)


def by_hand(finding: Finding) -> list[str]:
    rows = [wording.as_sentence(row, row.missing) for row in finding.survivors if row.settled]
    return [*(rows or [finding.message]), *filter(None, [finding.advice])]


def left_by_fix(finding: Finding) -> list[str]:
    rows = (row for row in finding.survivors if row.beyond_fix and row.settled)
    return [f"Also add a test for {wording.as_sentence(row, row.missing)}" for row in rows]


def closed_by(finding: Finding, candidates: Sequence[Finding]) -> Finding | None:
    """Find the candidate whose fix closes `finding`: it has the same patch, or mends the test that is at fault."""
    for fixer in (candidate for candidate in candidates if candidate.fix):
        if fixer.fix == finding.fix or (not finding.fix and _mends_the_test(fixer, finding)):
            return fixer
    return None


def _mends_the_test(fixer: Finding, finding: Finding) -> bool:
    """Tell whether a fix makes the test that is at fault catch an edit that `finding` rests on."""
    caught: list[str] = []
    if finding.kind == "unguarded-change" and fixer.kind == "aliasing-test":
        caught += fixer.experiments
    elif finding.kind == "vacuous-test":
        caught += (key for row in fixer.survivors if row.fix_test == finding.test for key in row.experiments[:1])
    return not set(caught).isdisjoint(finding.experiments)


def patch_elsewhere(finding: Finding, report: Report) -> str:
    """Point in prose to another finding's patch that closes this one. Return "" if there is none."""
    fixer = closed_by(finding, report.findings)
    if fixer is None or fixer is finding:
        return ""
    how_much = "some of this" if left_by_fix(finding) else "this"
    return f"The patch shown for {wording.place(fixer.path, fixer.line)} closes {how_much} too."


def patch_also_closes(finding: Finding, report: Report) -> str:
    """Name in prose the other findings that carry this one's patch, since some of its lines are for them."""
    others = [other for other in report.findings if other.fix and other.fix == finding.fix and other is not finding]
    places = sentence_list([wording.place(other.path, other.line) for other in others])
    return f"The same patch is the fix for {places}." if others else ""


def next_step(report: Report, is_reviewed_here: bool = True) -> str:
    """Say in prose how to go on, or return "" if there is nothing to do. `fix` needs a review of the checkout."""
    findings = to_do(report)
    if not findings:
        return ""
    ending = "review again" if is_reviewed_here else "push"
    if findings[0].kind in _RED_TESTS:  # a patch would pin what may be a bug
        return f"Next: get the failing tests to pass before anything else, then {ending}."
    fixed = [finding for finding in findings if closed_by(finding, report.findings)]
    if not fixed:
        return f"Next: do what {'the' if len(findings) == 1 else 'each'} finding says, then {ending}."
    patches = count(len({finding.fix for finding in report.findings if finding.fix}), "patch", "patches")
    start = "`reviewbot fix`" if is_reviewed_here else "on this branch, `reviewbot run` followed by `reviewbot fix`"
    is_all = len(fixed) == len(findings) and not any(map(left_by_fix, fixed))
    then = f"Then {ending}" if is_all else f"Do the rest by hand, then {ending}"
    return f"Next: {start} applies {patches}. {then}."


def to_paste(report: Report) -> str:
    """Write the brief as plain text with its patches, for an agent that has the branch and not the review."""
    findings = to_do(report)
    if not findings:
        return ""
    opening = f"Close these findings on commit {one_line(report.head[:7])}. Do not skip, delete or loosen a test."
    return "\n".join([opening, *(line for finding in findings for line in _with_its_patch(finding, report))])


def _with_its_patch(finding: Finding, report: Report) -> Iterator[str]:
    yield ""
    yield one_line(heading(finding))
    fixer = closed_by(finding, report.findings)
    if fixer is None:
        sentences = by_hand(finding)
    elif fixer is finding:
        sentences = [*left_by_fix(finding), "Apply this patch, if what it expects is right:"]
    else:
        sentences = [patch_elsewhere(finding, report), *left_by_fix(finding)]
    yield from (f"  {one_line(sentence)}" for sentence in sentences)
    if fixer is finding and finding.fix:
        yield visible(finding.fix).removesuffix("\n")
