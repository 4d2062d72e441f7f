"""Why an experiment survives: a witness from the suite's own calls, the kind of gap, and the missing test."""

from collections.abc import Sequence

from mutators.examples import ExampleWriter
from mutators.model import Tree
from reviewbot.lab.judge import Judge
from reviewbot.lab.plan import Plan
from reviewbot.lab.witnesses.missing import missing_tests
from reviewbot.lab.witnesses.proof import Prover
from reviewbot.lab.witnesses.showing import witness_of
from reviewbot.lab.witnesses.subjects import subjects_of
from reviewbot.lab.witnesses.watching import watch
from reviewbot.model.experiment import Effect, Run
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.observing import Observable


def effects(judge: Judge, plan: Plan, head: Tree, runs: Sequence[Run], done: frozenset[str]) -> dict[str, Effect]:
    """By experiment id. There are none where the runner cannot see into tests."""
    bench, writer, sources = judge.bench, plan.project.language.mutators(), plan.project.sources
    if not isinstance(bench.runner, Observable) or not isinstance(writer, ExampleWriter):
        return {}
    if not (subjects := [each for each in subjects_of(runs, plan, judge.baseline) if each.experiment.id not in done]):
        return {}
    suffixes = plan.project.language.suffixes
    test_files = [path for path in head.paths() if path.endswith(suffixes) and sources.is_test(path)]
    observer = bench.runner.observer(test_files, {name for subject in subjects for name in subject.functions})
    studies = watch(bench, observer, subjects)
    revert_all = next((each for each in plan.experiments if each.kind == "revert-all"), None)
    proved = Prover(bench, observer, revert_all).witnesses(studies)
    try:
        tests = missing_tests(judge, observer, writer, head, plan.project.folder, studies, proved)
    except OutOfTimeError:  # the witnesses, which decide the verdict, still stand
        tests = {}
    found = {}
    for study in studies:
        key = study.subject.experiment.id
        witness = witness_of(*proved[key], writer) if key in proved else None
        example, fix = tests.get(key, (None, None))
        if witness:
            found[key] = Effect("unchecked", witness, fix=fix)
        else:
            found[key] = Effect("no-input" if study.saw_everything else None, example=example, fix=fix)
    return found
