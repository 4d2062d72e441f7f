"""A test is green at the merge base and red at head."""

import re
from collections.abc import Iterator, Sequence

from mutators.model import Site
from mutators.prose import code, count, listing
from reviewbot.findings.wording import places, test_name
from reviewbot.model.evidence import Evidence, Regression
from reviewbot.model.experiment import Failure
from reviewbot.model.finding import Finding
from reviewbot.model.ids import file_of, is_whole_file, short_id, short_name, without_parameters


def find(evidence: Evidence) -> Iterator[Finding]:
    for regression, wider in _by_cause(evidence.regressions):
        first, *others = regression.failures
        sites = [site for site in (*evidence.pinned, *evidence.sites) if site.key in regression.sites]
        explanation = cause(sites)
        named = _named_by(first, evidence.pinned)
        sites.sort(key=lambda site: site != named)  # a signature goes before the calls that changed with it
        if named and not sites:
            sites = [named]
            explanation = f"The error names {code(named.function)}, whose new form other tests or new code need."
        reverts = [run.id for run in evidence.of_kind("revert") if set(run.experiment.decides) & set(regression.sites)]
        lines = {record.test.id: record.test.lines.first for record in evidence.tests}
        message = f"It passes at the merge base and fails at head with {code(first.message, 160)}. {explanation}"
        if others:
            message += f" The same goes for {_names(others)}."
        if wider:
            message += f" It also has a part in breaking {_names(wider)}."
            others += wider
        title = f"This change breaks {test_name(first.test)}"
        if others:
            title += f" and {count(len(others), 'other test')}"
        yield Finding(
            id=short_id("regression", first.test),
            kind="regression",
            severity="major",
            path=sites[0].lines.path if sites else file_of(first.test),
            line=sites[0].lines.first if sites else lines.get(without_parameters(first.test), 1),
            test=first.test,
            title=title,
            message=message,
            advice="Mend the code, or the test if the new behaviour is intended.",
            experiments=tuple(reverts),
            fix=None,
        )


def _by_cause(regressions: Sequence[Regression]) -> list[tuple[Regression, list[Failure]]]:
    """Fold each regression into one whose sites it needs too. Return those left, each with the failures folded in."""
    causes: list[tuple[Regression, list[Failure]]] = []
    for regression in sorted(regressions, key=lambda regression: len(regression.sites)):
        for smaller, folded in causes:
            if smaller.sites and set(smaller.sites) <= set(regression.sites):
                folded.extend(regression.failures)
                break
        else:
            causes.append((regression, []))
    return causes


def _named_by(failure: Failure, pinned: Sequence[Site]) -> Site | None:
    """Find the changed declaration that a compiler's error names."""
    words = re.findall(r"\w+", failure.message) if is_whole_file(failure.test) else []
    return next((site for site in pinned if site.function.rpartition(".")[2] in words), None)


def _names(failures: Sequence[Failure]) -> str:
    return listing([short_name(failure.test) for failure in failures])


def cause(sites: list[Site]) -> str:
    if not sites:
        return (
            "Putting the changed sites back does not turn it green, so the cause lies in an addition, a test or data."
        )
    where = places((site.lines for site in sites), most=6)
    return f"Putting back {where} {'alone' if len(sites) == 1 else 'together'} turns it green."
