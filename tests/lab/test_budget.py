"""What is left of a review when its time runs out, or one of its projects fails."""

from dataclasses import replace

import pytest

from reviewbot.change.projects import Project
from reviewbot.change.targets import resolve
from reviewbot.config import Config
from reviewbot.errors import NoVerdictError
from reviewbot.lab import workspace
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.evidence import TestResults as Results
from reviewbot.lab.evidence import assemble_evidence
from reviewbot.lab.options import Options
from reviewbot.lab.outcomes.state import Advance, Outcomes
from reviewbot.lab.plan import make_plan
from reviewbot.lab.pool import Pool
from reviewbot.languages import PYTHON
from reviewbot.model.effect import Effect
from reviewbot.model.experiment import OUT_OF_TIME, Outcome, Run
from reviewbot.review import review as whole_review
from reviewbot.runners.protocol import Survey
from reviewbot.runners.protocol import TestCase as Case
from reviewbot.runners.scenario import Result
from tests.findings.evidence import SEEN
from tests.scripted import SILENT, FakeClock, ScriptedSession, review
from tests.support import sources

BASE = {"lib.py": "def fee(n):\n    return n\n"}
HELD = {
    "lib.py": "def fee(n):\n    return min(n * 2, 9) + 1\n",
    "test_lib.py": "import lib\n\n\ndef test_fee():\n    sleep(10)\n    assert lib.fee(2) == 5\n",
}


def test_mutants_are_left_out_before_reverts_and_the_report_says_so():
    result = review(BASE, HELD, budget=75)

    assert (result.status, result.outcomes()) == (0, {"lib.py:2": "killed"})
    assert "skipped" in [run["outcome"] for run in result.report["experiments"] if run["kind"] == "operator"]
    assert any("The time budget left out" in caveat for caveat in result.report["caveats"])


def test_a_budget_that_ends_before_the_reverts_gives_no_verdict():
    result = review(BASE, HELD, budget=25)
    assert (result.status, result.report["problems"][0]["name"]) == (3, "out-of-time")


def test_kills_that_a_late_collision_withdraws_are_run_again_while_there_is_time():
    test = """
    import lib

    def test_fee():
        sleep(1)
        fee = lib.fee(2)
        assert is_alone() or count("runs") < 12
        assert fee == 4 + getattr(lib, "EXTRA", 0)
    """
    base = {"lib.py": "def fee(n):\n    return min(n * 2, 9)\n", "test_lib.py": test}
    head = {"lib.py": "EXTRA = 5\n\n\ndef fee(n):\n    return min(n * 2, 9) + 1 + (n - 1) * 2 + n * 1\n"}

    assert "skipped" not in [run["outcome"] for run in review(base, head, budget=38).report["experiments"]]


def test_an_endless_experiment_times_out_and_counts_as_caught():
    test = "import lib\n\n\ndef test_fee():\n    if lib.fee(-1) < 0:\n        hang()\n"
    result = review(BASE, {"lib.py": "def fee(n):\n    return abs(n)\n", "test_lib.py": test}, "fix")

    assert (result.status, result.outcomes()) == (0, {"lib.py:2": "timeout"})


@pytest.mark.parametrize(("regrouped", "effect"), [(False, SEEN), (True, Effect(reason=OUT_OF_TIME))])
def test_an_effect_belongs_to_the_edit_that_was_observed_and_not_to_its_id(regrouped, effect):
    change, clock = sources(BASE, HELD), FakeClock(600)
    plan = make_plan(Project("", PYTHON, Config(), change))
    session = ScriptedSession(change.head.files, plan.watched_lines, clock)
    observed = plan.experiments[0]
    final = replace(observed, edits=(), patch="another") if regrouped else observed
    outcomes = Outcomes(plan.share, Baseline.of(session.survey, plan.new_tests))
    outcomes = outcomes.updated(Advance((Run(final, Outcome("survived")),)))
    lab = Lab(plan, Pool(session, [0], clock), None, None, SILENT, None)

    assert assemble_evidence(lab, outcomes, {observed: SEEN}, Results()).runs[0].effect == effect


def test_an_error_in_one_project_leaves_the_next_its_time(repo, monkeypatch):
    class Runner:
        survey = Survey((Case("test", "test", "green", 0),), {}, frozenset(), 0, "scripted")

        def __init__(self, language, setup):
            self.is_broken = setup.project == "a"

        def start(self, watch, rows, seconds):
            return self

        def run(self, scenario, copy):
            if self.is_broken:
                raise NoVerdictError("suite-does-not-start", "It broke.", "")
            return Result("finished")

        fingerprint = warm_up = prepare = observer = close = lambda *_: None

    monkeypatch.setattr(workspace, "open_runner", Runner)
    files = {"pytest.ini": "[pytest]\n", "test_lib.py": "", **BASE}
    base = {f"{folder}/{name}": text for folder in "ab" for name, text in files.items()}
    repo.change(base, {f"{folder}/lib.py": "def fee(n):\n    return abs(n)\n" for folder in "ab"})
    report = whole_review(resolve("main...pr", repo.root), Options(cache=False), SILENT)

    assert [problem.name for problem in report.problems] == ["suite-does-not-start"]
    assert {run.project: run.outcome for run in report.experiments if run.kind == "revert"} == {
        "a": "skipped",
        "b": "survived",
    }
