"""Evidence built in memory. Code stands in `lib.py`, in a function `f` unless said, and tests in `test_lib.py`."""

from dataclasses import replace

from mutators.model import Addition, Check, Lines, NewTest, Site
from reviewbot.model import evidence as model
from reviewbot.model.effect import Effect, Witness
from reviewbot.model.experiment import Experiment, Failure, Outcome, Run

WITNESS = Witness(test="test_lib.py::test_f", call="f(1)", aspect="the result", at_head="2", under_experiment="1")
SEEN = Effect("seen", difference=WITNESS)
INNER = Effect("inner", difference=WITNESS)
EXAMPLE = Effect("example", difference=WITNESS)
ONE_SIDED = Effect("one-sided", is_one_sided=True)
SAME = Effect("same", calls=3, variations=40)


def _run(kind, line, outcome, effect, function, head_text, new_text, last=None, name=None, **more):
    lines, key = Lines("lib.py", line, last or line), name or f"{kind}-{line}"
    sites = {"sites": (key,), "decides": (key,)} if kind == "revert" else {}
    experiment = Experiment(
        key, kind, lines, (lines,), function, "it edited", head_text, new_text, (), "", **sites, **more
    )
    killers = (Failure("test_lib.py::test_f", True, "assert"),) if outcome == "killed" else ()
    return Run(experiment, Outcome(outcome, killers, confirmed=True), effect or Effect())


def revert(line, outcome="survived", effect=None, function="f", head="max(n, 0)", base="n", **more):
    return _run("revert", line, outcome, effect, function, head, base, **more)


def together(run, other):
    """Make a revert put back the site of another too."""
    return replace(run, experiment=replace(run.experiment, sites=(run.id, other.id)))


def mutant(line, outcome="survived", effect=None, function="f", kind="term", form="operand", head="n > 5", **more):
    return _run(kind, line, outcome, effect, function, head, more.pop("new", ""), form=form, **more)


def addition(name, line, **more):
    lines = Lines("lib.py", line, line + 1)
    uses = {"private": False, "used_by_production": True, "used_by_tests": False, "used_without_sites": False}
    return Addition(name, lines, Lines("lib.py", line + 1, line + 1), **uses | more)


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


def with_sites(evidence, **facts):
    return replace(evidence, sites=tuple(replace(site, **facts) for site in evidence.sites))


def suite(**more):
    return model.Suite(project="", language="python", engine="scripted", tests=1, seconds=0, **more)
