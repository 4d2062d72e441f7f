"""Measures the effect of survivors: a witness from the suite's own calls, the kind of gap, and the missing test."""

from collections.abc import Sequence
from contextlib import suppress

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.describe import describe_witness
from reviewbot.lab.effects.observe import observe_subjects
from reviewbot.lab.effects.search import Found, find_examples
from reviewbot.lab.effects.subjects import Observed, choose_subjects
from reviewbot.lab.effects.witnesses import prove_witnesses
from reviewbot.model.effect import Effect
from reviewbot.model.experiment import Experiment, Run
from reviewbot.runners.clock import OutOfTimeError

# The key is the whole experiment and not its id, which a revert keeps when it is regrouped into another edit.
Effects = dict[Experiment, Effect]


def measure_effects(lab: Lab, baseline: Baseline, runs: Sequence[Run], known: Effects) -> Effects:
    """Return the effects that are not yet `known`. There are none where the runner cannot see into tests."""
    plan, pool = lab.plan, lab.pool
    language = plan.project.language
    subjects = [subject for subject in choose_subjects(lab, baseline, runs) if subject.experiment not in known]
    if not subjects:
        return {}
    is_test = plan.project.sources.is_test
    test_files = [path for path in plan.head.paths() if path.endswith(language.suffixes) and is_test(path)]
    functions = {subject.experiment.place for subject in subjects}
    variants = [subject.experiment.edits for subject in subjects]
    if not (observer := pool.observer(test_files, functions, variants)):
        return {}
    try:
        looks = observe_subjects(pool, observer, subjects)
        witnesses = prove_witnesses(pool, observer, plan, looks)
    except OutOfTimeError:
        return {}
    survivors = [Observed(look.subject, look.at_head, witnesses.get(look.subject.experiment.id)) for look in looks]
    found: dict[Experiment, Found] = {}
    with suppress(OutOfTimeError):  # the witnesses, which decide the verdict, still stand
        found = find_examples(lab, baseline, observer, survivors)
    effects = {}
    for look in looks:
        experiment = look.subject.experiment
        example, _, _, fix, _ = found.get(experiment, Found())
        if proved := witnesses.get(experiment.id):
            effects[experiment] = Effect("seen", difference=describe_witness(proved), fix=fix)
        elif example:
            effects[experiment] = Effect("example", difference=example, fix=fix)
        else:
            effects[experiment] = Effect("same" if look.all_alike else "unknown")
    return effects
