"""Evidence built in memory. Code stands in `lib.py`, in a function `f` unless said, and tests in `test_lib.py`."""

from mutators.model import Check, Lines, NewTest, Site
from reviewbot.model import evidence as model
from reviewbot.model.effect import Effect, Witness
from reviewbot.model.experiment import Experiment, Failure, Outcome, Run

WITNESS = Witness(test="test_lib.py::test_f", call="f(1)", aspect="the result", at_head="2", under_experiment="1")
SEEN = Effect("seen", difference=WITNESS)


def _run(kind, line, outcome, effect, function, head_text, new_text, **more):
    lines, key = Lines("lib.py", line, line), f"{kind}-{line}"
    sites = {"sites": (key,), "decides": (key,)} if kind == "revert" else {}
    experiment = Experiment(
        key, kind, lines, (lines,), function, "it edited", head_text, new_text, (), "", **sites, **more
    )
    killers = (Failure("test_lib.py::test_f", True, "assert"),) if outcome == "killed" else ()
    return Run(experiment, Outcome(outcome, killers, confirmed=True), effect or Effect())


def revert(line, outcome="survived", effect=None, function="f", head="max(n, 0)", base="n"):
    return _run("revert", line, outcome, effect, function, head, base)


def mutant(line, outcome="survived", effect=None, function="f", kind="term", form="operand", head="n > 5", new=""):
    return _run(kind, line, outcome, effect, function, head, new, form=form)


def check(line, dead=None, at_base=False):
    return Check(Lines("test_lib.py", line, line), "assert f(1)", dead, at_base=at_base)


def new_test(name, *checks, runs=(), kills=(), at_head="green", under_revert_all="green", **about_the_test):
    test = NewTest(f"test_lib.py::{name}", Lines("test_lib.py", 1, 9), checks or (check(2),), **about_the_test)
    ran, killed = tuple(run.id for run in runs), {run.id: True for run in kills}
    return model.TestRecord(test, at_head, at_head == "green", (), ran, killed, under_revert_all, probed=True)


def project(*runs, tests=(), **more):
    reverts = [run.experiment for run in runs if run.experiment.kind == "revert"]
    sites = tuple(Site(one.id, one.lines, one.lines, one.function, one.head_text, one.new_text) for one in reverts)
    planned = tuple(run.id for run in runs)
    return model.Evidence("", "python", sites, planned=planned, runs=runs, tests=tuple(tests), complete=True, **more)


def suite(**more):
    return model.Suite(project="", language="python", engine="scripted", tests=1, seconds=0, **more)
