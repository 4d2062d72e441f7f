"""The workflows that `init` writes, and the Action's steps under them."""

import json
import os
import sys
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from tests.github import project
from tests.github.fake import WRITE
from tests.github.runner import ACTION, ROOT, WorkflowRunner
from tests.samples import RELEASE_0_1_0

PULL_REF = "refs/pull/7/merge"
# Fails if any process of its step, up to the shell, was started with the job's token.
SNOOPING = """
    import os

    import psutil


    def test_no_token_is_in_reach():
        process = psutil.Process()
        while process.environ().get("RUNNER_TEMP") == os.environ["RUNNER_TEMP"]:
            assert "job-token" not in str([process.environ(), process.cmdline()])
            process = process.parent()
    """


@pytest.fixture
def set_up(hub, repo, command, tmp_path, monkeypatch):
    def init(*options, install=False):
        monkeypatch.chdir(repo.root)
        assert command("init", "--action", ACTION, *options).status == 0
        return WorkflowRunner(hub, repo.root / ".github/workflows", tmp_path, install)

    return init


def on_push(runner, **options):
    return runner.run("reviewbot.yml", "pull_request", {"pull_request": runner.hub.pull}, PULL_REF, **options)


def failed(jobs):
    return {name: job.failed for name, job in jobs.items()}


def logs(jobs):
    return "".join(job.log for job in jobs.values())


def saved(job):
    return json.loads(Path(job.action_outputs["reports"], "report.json").read_text())


def test_the_simple_workflow_gates_and_posts_and_no_token_is_near_the_tests(hub, set_up):
    hub.private = True
    shadowing = {"click.py": "raise SystemExit(9)"}  # of a module that reviewbot imports
    hub.open_pull({**project.BASE, **shadowing}, {**project.ALIASING, "test_snooping.py": SNOOPING})
    runner = set_up()
    workflow = runner.workflows / "reviewbot.yml"
    workflow.write_text(workflow.read_text().replace("fetch-depth: 0", "fetch-depth: 1"))  # the token is needed now
    jobs = on_push(runner)
    assert failed(jobs) == {"review": True, "post": False}, logs(jobs)
    review = jobs["review"]
    assert (review.action_outputs["verdict"], review.summary[:11]) == ("fail", "## Not LGTM")
    assert "\n::error file=test_store.py,line=" in review.log
    assert {test["at_head"] for test in saved(review)["new_tests"]} == {"green"}
    assert len(saved(review)["new_tests"]) == 2
    assert (len(hub.comments), len(hub.reviews), hub.statuses[0]["state"]) == (1, 1, "failure")
    assert "job-token" not in logs(jobs)
    assert not hub.tokens[review.token].writes
    assert [ref for ref, _ in runner.caches] == [PULL_REF]


@pytest.mark.parametrize("stored", [None, RELEASE_0_1_0 / "workflows"], ids=["now", "as the first release wrote them"])
def test_a_fork_is_reviewed_without_rights_posted_by_a_second_workflow_and_rerun_by_a_comment(hub, set_up, stored):
    hub.open_pull(project.GENERATED_BASE, project.GENERATED, fork=True)
    runner, run = set_up("--forks"), hub.add_run()
    runner.workflows = stored or runner.workflows
    jobs = on_push(runner, run_id=run["id"])
    assert (failed(jobs), hub.writes()) == ({"review": True}, []), logs(jobs)

    jobs = runner.run("reviewbot-post.yml", "workflow_run", {"workflow_run": run})
    assert failed(jobs) == {"post": False}, logs(jobs)
    assert (len(hub.comments), len(hub.reviews), hub.statuses[0]["state"]) == (1, 1, "failure")
    assert not any((jobs["post"].folder / "workspace").iterdir())

    hub.comments.clear()
    hub.fail(r"GET .*/runs/\d+$", 500, stored=True)  # the fake's rerun ends once seen, which spares the wait
    event = {
        "issue": {"number": 7, "pull_request": {"url": ""}},
        "comment": hub.comment("/reviewbot run", "maintainer"),
    }
    jobs = runner.run("reviewbot-comment.yml", "issue_comment", event)
    assert failed(jobs) == {"rerun": False, "post": False}, logs(jobs)
    assert (run["run_attempt"], len(hub.comments), len(hub.reviews)) == (2, 2, 1)
    assert not any((jobs["rerun"].folder / "workspace").iterdir())
    assert [ref for ref, _ in runner.caches] == [PULL_REF]


def test_a_reply_in_a_thread_turns_the_gate_green_without_a_push(hub, set_up):
    hub.open_pull(project.GENERATED_BASE, project.GENERATED)
    runner, run = set_up(), hub.add_run()
    jobs = on_push(runner, run_id=run["id"])
    assert failed(jobs) == {"review": True, "post": False}, logs(jobs)

    event = {"pull_request": hub.pull, "comment": hub.reply(hub.inline[0], "/reviewbot dismiss By hand", "maintainer")}
    assert failed(runner.run("reviewbot-reply.yml", "pull_request_review_comment", event)) == {"reply": False}
    relay = {"workflow_run": hub.add_run(event="reply", conclusion="success", display_title=runner.title)}
    jobs = runner.run("reviewbot-comment.yml", "workflow_run", relay)
    assert (failed(jobs), run["run_attempt"]) == ({"rerun": False}, 2), logs(jobs)

    jobs = on_push(runner, run_id=run["id"], attempt=2)
    assert failed(jobs) == {"review": False, "post": False}, logs(jobs)
    assert "Dismissed by `maintainer`: `By hand`" in jobs["review"].summary
    assert ([status["state"] for status in hub.statuses], len(runner.restored)) == (["failure", "success"], 1)


def test_a_dismissal_reaches_the_merge_of_the_shards(hub, command, tmp_path, monkeypatch):
    hub.open_pull(project.GENERATED_BASE, project.GENERATED)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_TOKEN", WRITE)
    assert command("run", "acme/shop#7", "--post").status == 1
    hub.reply(hub.inline[0], "/reviewbot dismiss By hand", "maintainer")
    command("run", "acme/shop#7", "--shard", "1/1", "--json", "shard.json")
    monkeypatch.delenv("GITHUB_TOKEN")
    done = command("merge", "shard.json")
    assert (done.status, "By hand" in done.output) == (0, True)


def test_shards_are_merged_into_one_verdict_and_a_missing_one_is_no_pass(hub, set_up):
    hub.open_pull(project.BASE, project.ALIASING)
    runner = set_up("--shards", "2")
    jobs = on_push(runner)
    assert failed(jobs) == {"shard1": False, "shard2": False, "review": True, "post": False}, logs(jobs)
    assert (jobs["review"].action_outputs["verdict"], jobs["shard1"].summary) == ("fail", "")
    assert "compares" in hub.comments[0]["body"]

    # Only the merge runs now, on what is left of the shards' reports.
    workflow = runner.workflows / "reviewbot.yml"
    workflow.write_text(workflow.read_text().replace("[1, 2]", "[]").partition("  post:")[0])
    del runner.artifacts["1", "reviewbot-report"]
    for lost in ("reviewbot-shard-2-2", "reviewbot-shard-1-2"):
        del runner.artifacts["1", lost]
        review = on_push(runner)["review"]
        assert review.failed
        assert "shard" in review.log


def test_a_shards_report_is_not_posted(hub, command, tmp_path, monkeypatch):
    hub.open_pull({}, {"README.md": ""})
    monkeypatch.chdir(tmp_path)
    assert command("run", "acme/shop#7", "--shard", "1/2", "--json", "shard.json").status == 0
    assert "error[shard-not-merged]" in command("post", "shard.json").output


def test_a_later_push_restores_the_outcomes_and_a_rerun_does_not(hub, set_up):
    hub.open_pull({}, {"README.md": ""}, fork=True)
    runner = set_up()
    runner.caches.append((PULL_REF, f"reviewbot-report-{PULL_REF}-0-1"))
    assert (failed(on_push(runner, attempt=2)), runner.restored) == ({"review": False}, [])
    on_push(runner, run_id=2)
    assert runner.restored == [runner.caches[1][1]]


def test_a_merge_group_is_gated_and_gets_the_status(hub, set_up):
    hub.open_pull({}, {"README.md": ""})
    group = {"base_sha": hub.pull["base"]["sha"], "head_sha": hub.head, "base_ref": "refs/heads/main"}
    runner = set_up()
    jobs = runner.run("reviewbot.yml", "merge_group", {"merge_group": group}, "refs/heads/gh-readonly-queue/main/x")
    assert failed(jobs) == {"review": False, "post": False}, logs(jobs)
    assert (hub.comments, [status["state"] for status in hub.statuses]) == ([], ["success"])
    assert not runner.caches


def test_a_bad_configuration_is_posted_even_on_a_pull_request_of_dependabot(hub, set_up):
    hub.open_pull({"reviewbot.toml": "budgett = 1\n"}, {"README.md": ""})
    hub.pull["user"]["login"] = "dependabot[bot]"
    jobs = on_push(set_up())
    assert failed(jobs) == {"review": True, "post": False}, logs(jobs)
    assert ("budgett" in hub.comments[0]["body"], hub.statuses[0]["state"]) == (True, "error")


def test_a_review_that_left_no_report_does_not_fail_the_posting_too(hub, set_up):
    hub.open_pull({}, {"README.md": ""}, fork=True)
    job = set_up("--forks").run("reviewbot-post.yml", "workflow_run", {"workflow_run": hub.add_run()})["post"]
    assert (job.failed, "left no report" in job.log, hub.writes()) == (False, True, [])


def test_the_action_starts_in_a_container(hub, set_up, tmp_path):
    hub.open_pull({}, {"README.md": ""}, fork=True)
    runner = set_up()
    runner.in_container, runner.python = True, tmp_path / "tool cache/bin/python"
    runner.python.parent.mkdir(parents=True)
    finds_its_library = f'[ "${{LD_LIBRARY_PATH%%:*}}" = "{tmp_path}/tool cache/lib" ] || exit 127'
    runner.python.write_text(f'#!/bin/sh\n{finds_its_library}\nexec "{sys.executable}" "$@"\n')
    runner.python.chmod(0o755)
    jobs = on_push(runner)
    assert failed(jobs) == {"review": False}, logs(jobs)
    assert not (jobs["review"].folder / "cache/reviewbot/repositories").exists()  # git could read the checkout


def test_a_misspelt_command_is_no_pass(hub, set_up):
    hub.open_pull({}, {"README.md": ""})
    runner = set_up()
    workflow = runner.workflows / "reviewbot-comment.yml"
    workflow.write_text(workflow.read_text().replace("command: rerun", "command: reveiw"))
    event = {"issue": {"pull_request": {"url": ""}}, "comment": {"body": "/reviewbot run"}}
    job = runner.run("reviewbot-comment.yml", "issue_comment", event)["rerun"]
    assert (job.failed, "must be review" in job.log) == (True, True)


@pytest.mark.skipif(
    not os.environ.get("REVIEWBOT_TEST_INSTALL"), reason="downloads packages: set REVIEWBOT_TEST_INSTALL"
)
def test_the_action_installs_itself(hub, set_up, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "false")  # compiling every dependency would be most of this test's time
    hub.open_pull({"pip.py": "raise SystemExit(9)"}, {"README.md": ""}, fork=True)
    jobs = on_push(set_up(install=True))
    assert failed(jobs) == {"review": False}, logs(jobs)
    assert jobs["review"].summary.startswith("## No blockers")
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in lines)}
    folders = map(str, jobs["review"].folder.glob("temp/reviewbot/venv/lib/*/site-packages"))
    installed = {canonicalize_name(found.name): found.version for found in distributions(path=list(folders))}
    assert {name for name, _ in installed.items() - pinned.items()} - {"setuptools"} == {"pip", "reviewbot"}
