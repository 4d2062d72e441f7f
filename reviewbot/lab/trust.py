"""Unedited runs that show which tests can be believed."""

from collections.abc import Iterable
from dataclasses import replace

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bench import Bench
from reviewbot.runners.protocol import Trial

TRIES = 4  # runs on the same code in which a test must keep its colour
_CHEAP_SECONDS = 1.0


def control_in_parallel(bench: Bench, baseline: Baseline, tests: Iterable[str], repeat: bool = False) -> None:
    """Run tests on every worker at once. Those that turn red are flaky, or collide, or need their neighbours."""
    if not baseline.has_coverage or not (chosen := baseline.usable(tests)):
        return
    trial = Trial(tests=chosen, keep_going=True, patient=True)
    runs = max(bench.width, TRIES if repeat and baseline.seconds(chosen) < _CHEAP_SECONDS else 1)
    results = bench.map(bench.run, [trial] * runs)
    if red := baseline.owners(failure for result in results for failure in result.failures):
        explain_red_control(bench, baseline, trial, red)


def explain_red_control(bench: Bench, baseline: Baseline, control: Trial, red: frozenset[str]) -> None:
    """The same trial with nothing running beside it tells the three causes apart."""
    always = always_red(bench, baseline, control)
    baseline.learn(needy=always)
    if red - always - baseline.flaky:
        bench.one_at_a_time = True


def always_red(bench: Bench, baseline: Baseline, control: Trial) -> frozenset[str]:
    """Repeats an unedited trial alone. The tests that give both colours are set aside as flaky."""
    results = [bench.run(replace(control, keep_going=True, patient=True), alone=True) for _ in range(TRIES)]
    lost = [baseline.stand_ins(result.failures) for result in results]
    always = frozenset.intersection(*lost)
    baseline.learn(flaky=frozenset().union(*lost) - always)
    return always
