"""A test is green at the merge base and red at head."""

from collections.abc import Iterator, Sequence

from mutators.model import Site
from mutators.prose import code, count, listing
from reviewbot.findings.wording import test_name
from reviewbot.model.evidence import Evidence, Regression
from reviewbot.model.experiment import Failure
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id


def find(evidence: Evidence) -> Iterator[Finding]:
    for regression, wider in _by_cause(evidence.regressions):
        first, *others = regression.failures
        sites = [site for site in evidence.sites if site.key in regression.sites]
        reverts = [run.id for run in evidence.of_kind("revert") if set(run.experiment.decides) & set(regression.sites)]
        lines = {record.test.id: record.test.lines.first for record in evidence.tests}
        message = f"It passes at the merge base and fails at head with {code(first.message, 160)}. {cause(sites)}"
        if others:
            message += f" The same goes for {_names(others)}."
        if wider:
            message += f" It also has a part in breaking {_names(wider)}."
            others += wider
        yield Finding(
            id=short_id("regression", first.test),
            kind="regression",
            severity="major",
            path=sites[0].lines.path if sites else first.test.partition("::")[0],
            line=sites[0].lines.first if sites else lines.get(first.test.partition("[")[0], 1),
            test=first.test,
            title=f"This change breaks {test_name(first.test)}"
            + f" and {count(len(others), 'other test')}" * bool(others),
            message=message,
            advice="Mend the code, or the test if the new behaviour is intended.",
            experiments=tuple(reverts),
            fix=None,
        )


def _by_cause(regressions: Sequence[Regression]) -> list[tuple[Regression, list[Failure]]]:
    """Each with the tests that need its sites put back, and others too."""
    causes: list[tuple[Regression, list[Failure]]] = []
    for regression in sorted(regressions, key=lambda each: len(each.sites)):
        within = (at for at, (own, _) in enumerate(causes) if own.sites and set(own.sites) <= set(regression.sites))
        if (at := next(within, None)) is None:
            causes.append((regression, []))
        else:
            causes[at][1].extend(regression.failures)
    return causes


def _names(failures: Sequence[Failure]) -> str:
    return listing([each.test.partition("::")[2] or each.test for each in failures])


def cause(sites: list[Site]) -> str:
    if not sites:
        return (
            "Putting the changed sites back does not turn it green, so the cause lies in an addition, a test or data."
        )
    places = listing(list(dict.fromkeys(f"{site.lines.path}:{site.lines.first}" for site in sites)), most=6)
    return f"Putting back {places}{' alone' if len(sites) == 1 else ' together'} turns it green."
