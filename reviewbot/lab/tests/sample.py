"""Makes a bounded sample of mutants in the code that some tests run, whether the change touches that code or not."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from mutators.model import Lines, NewTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.plan import Plan, mutation
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Experiment, Place
from reviewbot.model.ids import TestId, short_id
from reviewbot.runners.protocol import Trace


def trace_tests(pool: Pool, baseline: Baseline, tests: Sequence[NewTest]) -> dict[TestId, Trace]:
    """Trace each test at head, over all its green cases. One that does not pass when traced is left out."""
    cases = {test.id: baseline.green_cases(test.id) for test in tests}
    by_case = pool.trace((), baseline.usable(case for own in cases.values() for case in own))
    traces = {
        test: merged(by_case[case] for case in own) for test, own in cases.items() if own and by_case.keys() >= {*own}
    }
    return {test: trace for test, trace in traces.items() if trace.passed}


def merged(traces: Iterable[Trace]) -> Trace:
    """Join the traces of a test's cases."""
    lines: dict[str, frozenset[int]] = {}
    passed, complete, reads_data = True, True, False
    for trace in traces:
        for path, numbers in trace.lines.items():
            lines[path] = lines.get(path, frozenset()) | numbers
        passed, complete, reads_data = (
            passed and trace.passed,
            complete and trace.complete,
            reads_data or trace.reads_data,
        )
    return Trace(lines, passed, complete, reads_data)


def runs(trace: Trace, spans: Iterable[Lines]) -> bool:
    return any(
        not trace.lines.get(span.path, frozenset()).isdisjoint(range(span.first, span.last + 1)) for span in spans
    )


def production_lines(plan: Plan, trace: Trace) -> dict[str, frozenset[int]]:
    return {
        path: numbers for path, numbers in trace.lines.items() if numbers and not plan.project.sources.is_test(path)
    }


def sample_for(
    plan: Plan, traces: Mapping[TestId, Trace], words: Mapping[TestId, Collection[str]]
) -> dict[TestId, list[Experiment]]:
    """Return for each test the mutants that it runs, those that it is most likely to be about first.

    `words` are those of each test's source. They only order the mutants.
    """
    ran = production_lines(plan, merged(traces.values()))
    mutants = plan.project.language.mutators().sample(plan.project.sources, ran) if ran else ()
    experiments = [
        replace(mutation(plan.head, mutant), id=short_id("sample", mutant.key), sampled=True) for mutant in mutants
    ]
    by_test = {test: [mutant for mutant in experiments if runs(trace, mutant.reach)] for test, trace in traces.items()}
    tests_in = Counter(place for own in by_test.values() for place in {mutant.place for mutant in own})
    return {test: _in_order(own, words[test], tests_in) for test, own in by_test.items()}


def _in_order(mutants: list[Experiment], words: Collection[str], tests_in: Mapping[Place, int]) -> list[Experiment]:
    """Put first the functions that the test names, then emptied bodies, then functions that few other tests run."""

    def rank(mutant: Experiment) -> tuple[bool, bool, int]:
        return not is_named(mutant, words), mutant.form != "body", tests_in[mutant.place]

    return sorted(mutants, key=rank)


def is_named(mutant: Experiment, words: Collection[str]) -> bool:
    return mutant.function.rpartition(".")[2] in words


def words_at(source: bytes | None, lines: Lines) -> set[str]:
    text = b"\n".join((source or b"").split(b"\n")[lines.first - 1 : lines.last]).decode(errors="replace")
    return set(re.findall(r"\w+", text))
