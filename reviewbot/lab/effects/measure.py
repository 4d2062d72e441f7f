"""Gives each survivor its effect: what it changes on the suite's own inputs, or else on inputs near them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.describe import describe_witness
from reviewbot.lab.effects.examples import Found, find_examples
from reviewbot.lab.effects.observe import Watcher
from reviewbot.lab.effects.sides import is_one_sided
from reviewbot.lab.effects.subjects import Observed, Subject, subjects_of
from reviewbot.lab.pool import Pool
from reviewbot.model.effect import Effect
from reviewbot.model.experiment import OUT_OF_TIME, Experiment, Run
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.observing import Observer

# The key is the whole experiment and not its id, which a revert keeps when it is regrouped into another edit.
Effects = dict[Experiment, Effect]

_SHARE_FOR_MUTANTS = 0.2  # of the time that is left. Reverts have no limit but the budget, as they decide the verdict.


def measure_effects(lab: Lab, baseline: Baseline, runs: Sequence[Run], known: Effects) -> Effects:
    """Return the effects of the plan's survivors that are not yet `known`."""
    survivors = [run for run in runs if run.missed and run.experiment not in known and not run.experiment.sampled]
    whole = [run.experiment for run in survivors if not run.experiment.lines]
    effects = dict.fromkeys(whole, Effect(reason="Each site's own revert is measured in its place."))
    placed = [(run, run.experiment.lines.path) for run in survivors if run.experiment.lines]
    in_texts = [run.experiment for run, path in placed if lab.plan.project.is_text(path)]
    effects |= dict.fromkeys(in_texts, Effect(reason="What a template or a data file changes is not measured."))
    subjects = subjects_of([run for run, _ in placed if run.experiment not in effects], lab.plan, baseline)
    if not subjects:
        return effects
    with suppress(OutOfTimeError):  # whatever is left without an effect is reported as out of time
        revert_all = next((experiment for experiment in lab.plan.experiments if experiment.kind == "revert-all"), None)
        observer = _observer(lab, [subject for subject in subjects if subject.tests], revert_all)
        watcher = Watcher(lab.pool, observer, revert_all) if observer else None
        observed = _observe_all(lab, baseline, watcher, subjects)
        found: dict[Experiment, Found] = {}
        with suppress(OutOfTimeError):  # the witnesses still stand
            searched = [survivor for survivor in observed if survivor.subject.tests and survivor.reason != OUT_OF_TIME]
            found = find_examples(lab, baseline, observer, searched) if observer and searched else {}
        for survivor in observed:
            experiment = survivor.subject.experiment
            effects[experiment] = _effect(survivor, found.get(experiment, Found()))
    return effects


def _observer(lab: Lab, subjects: Sequence[Subject], revert_all: Experiment | None) -> Observer | None:
    project = lab.plan.project
    sources = [path for path in lab.plan.head.paths() if path.endswith(project.language.suffixes)]
    functions = {function for subject in subjects for function in subject.watched}
    variants = [subject.experiment.edits for subject in subjects]
    if revert_all and not all(subject.experiment.is_mutant for subject in subjects):
        variants.append(revert_all.edits)
    return lab.pool.observer(list(filter(project.sources.is_test, sources)), functions, variants) if subjects else None


def _observe_all(lab: Lab, baseline: Baseline, watcher: Watcher | None, subjects: Sequence[Subject]) -> list[Observed]:
    """Measure the reverts first, and then as many mutants as there is time for."""
    pool = lab.pool

    def measure(seconds_to_leave: float, subject: Subject) -> Observed:
        with suppress(OutOfTimeError):
            if not subject.is_run or pool.clock.left >= seconds_to_leave:
                return _observe(pool, baseline, watcher, subject)
        return Observed(subject, {}, reason=OUT_OF_TIME)

    decisions = [subject.experiment.decision for subject in subjects if subject.is_run]
    if tripwires := [decision.tripwire for decision in decisions if decision]:
        pool.prepare(tripwires)
    reverts = pool.map(partial(measure, 0), [subject for subject in subjects if not subject.experiment.is_mutant])
    mutants = [subject for subject in subjects if subject.experiment.is_mutant]
    return reverts + pool.map(partial(measure, pool.clock.left * (1 - _SHARE_FOR_MUTANTS)), mutants)


def _observe(pool: Pool, baseline: Baseline, watcher: Watcher | None, subject: Subject) -> Observed:
    one_sided = is_one_sided(pool, baseline, subject)
    if one_sided and subject.experiment.is_mutant:  # then it changes nothing that watching could find
        return Observed(subject, {}, is_one_sided=True)
    reason = _why_not_observed(subject, watcher)
    observed = watcher.observe(subject) if watcher and not reason else Observed(subject, {}, reason=reason)
    return replace(observed, is_one_sided=one_sided and not observed.proved)


def _why_not_observed(subject: Subject, watcher: Watcher | None) -> str:
    if not subject.is_run:
        return "No test runs it."
    if not subject.candidates:
        return "The tests that run it cannot be trusted apart from the rest of the suite."
    if not subject.tests:
        return "The tests that run it are too slow to watch."
    return "" if watcher else "This runner cannot see into tests."


def _effect(survivor: Observed, found: Found) -> Effect:
    """Name the effect after the most telling thing that is known. What is incidental tells least."""
    proved, is_one_sided = survivor.proved, survivor.is_one_sided
    effect = Effect(calls=survivor.calls, variations=found.variations, is_one_sided=is_one_sided)
    effect = replace(effect, fix=found.fix, fix_adds=found.fix_adds, fix_test=found.fix_test)
    has_example = found.example and not found.incidental
    if proved and not (proved.difference.incidental and has_example):
        difference = proved.difference
        effect = replace(effect, difference=describe_witness(proved), incidental=difference.incidental)
        return replace(effect, name="seen" if difference.is_seen else "inner")
    if has_example or (found.example and not is_one_sided):
        effect = replace(effect, difference=found.example, incidental=found.incidental)
        return replace(effect, name="example", only_crashes=found.only_crashes)
    if is_one_sided:
        return replace(effect, name="one-sided")
    reason = survivor.reason or found.doubt
    return replace(effect, name="unknown" if reason else "same", reason=reason)
