"""Splits one review over several machines. Each shard reports its evidence, and the rules run once on all of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from mutators.prose import code
from reviewbot.conclusion import conclude
from reviewbot.errors import NoVerdictError
from reviewbot.model.evidence import Alias, ChangeEvidence, Evidence, SetAside, Suite, TestRecord
from reviewbot.model.ids import TestId, is_within, short_id
from reviewbot.model.report import Report, Shard
from reviewbot.release import release

_RUN_AGAIN = "Give each shard's report exactly once, all from one run of `reviewbot run --shard K/N`."


def as_shard(heading: Report, whole: ChangeEvidence, index: int, count: int) -> Report:
    plans = [f"{evidence.project} {evidence.language} {' '.join(evidence.planned)}" for evidence in whole.projects]
    sources = [file.source for file in heading.files]
    review = short_id(release(), heading.head, heading.merge_base, heading.fail_on, *plans, *sources)
    report = conclude(heading, whole, with_findings=False)
    note = f"This is shard {index} of {count}. The findings and the verdict come from `reviewbot merge`."
    return msgspec.structs.replace(
        report,
        verdict="inconclusive",
        caveats=(note, *report.caveats),
        shard=Shard(index=index, count=count, review=review, evidence=msgspec.to_builtins(whole)),
    )


def merge(reports: Sequence[tuple[str, Report]]) -> Report:
    """Join the shards' reports, each of which comes with the name of its file."""
    shards = _checked(reports)
    try:
        wholes = [msgspec.convert(shard.evidence, ChangeEvidence) for shard in shards]
        evidence = tuple(_joined(parts) for parts in zip(*(whole.projects for whole in wholes), strict=True))
    except (msgspec.ValidationError, ValueError) as error:
        raise NoVerdictError(
            "foreign-shard", f"A shard's evidence cannot be read: {code(str(error))}.", _RUN_AGAIN
        ) from error
    heading = msgspec.structs.replace(reports[0][1], shard=None, timings={})
    return conclude(
        heading, replace(wholes[0], projects=evidence, interrupted=any(whole.interrupted for whole in wholes))
    )


def _checked(reports: Sequence[tuple[str, Report]]) -> list[Shard]:
    shards: list[Shard] = []
    for name, report in reports:
        if not report.shard:
            raise NoVerdictError("foreign-shard", f"{code(name)} is a whole report, not a shard.", _RUN_AGAIN)
        if shards and (report.shard.review, report.shard.count) != (shards[0].review, shards[0].count):
            raise NoVerdictError("foreign-shard", f"{code(name)} is a shard of another review.", _RUN_AGAIN)
        shards.append(report.shard)
    given, count = Counter(shard.index for shard in shards), shards[0].count
    if repeated := [index for index, times in given.items() if times > 1]:
        raise NoVerdictError("repeated-shard", f"Shard {repeated[0]} of {count} was given twice.", _RUN_AGAIN)
    if missing := next((index for index in range(1, count + 1) if index not in given), None):
        raise NoVerdictError("missing-shard", f"Shard {missing} of {count} is missing.", _RUN_AGAIN)
    return sorted(shards, key=lambda shard: shard.index)


def _joined(parts: Sequence[Evidence]) -> Evidence:
    examined = [part for part in parts if part.suite] or parts
    first = examined[0]
    runs = {run.id: run for part in sorted(parts, key=lambda part: part.suite is not None) for run in part.runs}
    if lost := [key for key in first.planned if key not in runs]:
        raise ValueError(f"no shard has experiment {lost[0]}")
    aliases: dict[str, list[Alias]] = {}
    for alias in (alias for part in parts for alias in part.aliases):
        aliases.setdefault(alias.test, []).append(alias)
    return replace(
        first,
        runs=tuple(runs[key] for key in first.planned),
        tests=tuple(_joined_test(records) for records in zip(*(part.tests for part in examined), strict=True)),
        aliases=tuple(_joined_alias(own, first.planned) for own in aliases.values()),
        # A test that is red on some machines only is flaky, and blocks nothing.
        failing=tuple(failure for failure in first.failing if _is_red_in_all(failure.test, examined)),
        regressions=tuple(found for found in first.regressions if _is_red_in_all(found.failures[0].test, examined)),
        complete=all(part.complete for part in examined),
        suite=_joined_suite([part.suite for part in parts if part.suite]),
        is_reached=any(part.is_reached for part in parts),
        held_beyond_the_sites=tuple(test for part in parts for test in part.held_beyond_the_sites),
        blind_spot=any(part.blind_spot for part in parts),
        caveats=tuple(dict.fromkeys(caveat for part in parts for caveat in part.caveats)),
        problem=next((part.problem for part in parts if part.problem), None),
    )


def _is_red_in_all(test: TestId, parts: Sequence[Evidence]) -> bool:
    return all(any(own.at_head == "red" and _are_related(own.test, test) for own in part.set_aside) for part in parts)


def _are_related(one: TestId, other: TestId) -> bool:
    return is_within(one, other) or is_within(other, one)


def _joined_suite(suites: Sequence[Suite]) -> Suite | None:
    if not suites:
        return None
    tests: dict[str, SetAside] = {}
    for test in (test for suite in suites for test in suite.set_aside_tests):
        earlier = tests.get(test.test)
        tests[test.test] = (
            msgspec.structs.replace(earlier, may_hold=earlier.may_hold + test.may_hold) if earlier else test
        )
    for name, test in tests.items():
        if test.at_head == "red" and not all(name in suite.set_aside for suite in suites):
            tests[name] = msgspec.structs.replace(test, at_head="flaky")
    set_aside = sorted({test for suite in suites for test in suite.set_aside})
    widest = max(suites, key=lambda suite: suite.tests)
    return msgspec.structs.replace(widest, set_aside=tuple(set_aside), set_aside_tests=tuple(tests.values()))


def _joined_test(records: Sequence[TestRecord]) -> TestRecord:
    return replace(
        records[0],
        at_head=records[0].at_head if len({record.at_head for record in records}) == 1 else "flaky",
        runs=tuple(key for record in records for key in record.runs),
        kills={key: by_check for record in records for key, by_check in record.kills.items()},
        under_revert_all=next((record.under_revert_all for record in records if record.under_revert_all), None),
        passed_over=next((record.passed_over for record in records if record.passed_over), ()),
        probed=all(record.probed for record in records),
    )


def _joined_alias(found: list[Alias], planned: Sequence[str]) -> Alias:
    """Return the repair that one machine would have proved first, with all that it catches."""
    found = [alias for alias in found if alias.is_proved] or found
    if not any(key in planned for alias in found for key in alias.experiments):  # only the first shard samples
        return found[0]
    found = [alias for alias in found if set(alias.experiments) <= set(planned)]
    first_rank = min(alias.rank for alias in found)
    best = [alias for alias in found if alias.rank == first_rank]
    caught = tuple(key for key in planned if any(key in alias.experiments for alias in best))
    return replace(next(alias for alias in best if alias.experiments[:1] == caught[:1]), experiments=caught)
