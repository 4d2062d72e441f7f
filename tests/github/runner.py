"""As much of a GitHub Actions runner as it takes to run the shipped workflows and the Action's own steps.

Other people's actions are stood in for. So is the Action's install, by this interpreter, unless `install` is set.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

import yaml

from tests.github.fake import BOT, Token

ROOT = Path(__file__).parents[2]
ACTION = f"someone/reviewbot@{'a' * 40}"
_WORDS = {"&&": "and", "||": "or", "!": "not", "true": "True", "false": "False"}


def evaluate(expression, context):
    def lookup(path):
        value = context
        for name in path.split("."):
            value = value.get(name, "") if isinstance(value, dict) else ""
        return value

    def translate(found):
        word = found[0]
        return word if word[0] == "'" or word[-1] == "(" else f" {_WORDS.get(word, f'lookup({word!r})')} "

    python = re.sub(r"'[^']*'|&&|\|\||!(?!=)|[a-zA-Z][\w.-]*\(?", translate, expression)
    functions = {"lookup": lookup, "always": lambda: True, "cancelled": lambda: False, "startsWith": str.startswith}
    return eval(f"({python})", functions)


def filled(values, context):
    def fill(value):
        text = json.dumps(value) if isinstance(value, bool) else str(value)
        return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), text)

    return {name: fill(value) for name, value in (values or {}).items()}


def is_due(part, context, failed):
    condition = part.get("if", "true").removeprefix("${{").removesuffix("}}")
    return evaluate(condition, context) and (not failed or re.search(r"always\(|cancelled\(", condition))


@dataclass
class WorkflowJob:
    folder: Path
    token: str
    failed: bool = False
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    action_outputs: dict = field(default_factory=dict)


class WorkflowRunner:
    def __init__(self, hub, workflows, folder, install=False):
        self.hub, self.workflows, self.folder, self.install = hub, workflows, folder, install
        self.in_container = False  # then the workspace is another user's, if the tests may give it away
        self.artifacts, self.caches, self.restored, self.python = {}, [], [], sys.executable

    def run(self, file, event_name, event, ref="refs/heads/main", run_id=1, attempt=1):
        """The jobs that ran, by name. Those of a matrix are numbered."""
        github = {"event_name": event_name, "event": event, "ref": ref, "repository": self.hub.name}
        github |= {"run_id": run_id, "run_attempt": str(attempt), "sha": self.hub.head}
        workflow, jobs = yaml.safe_load((self.workflows / file).read_text()), {}
        assert event_name in workflow[True]  # YAML reads `on` as true
        self.title = filled({"title": workflow.get("run-name", "")}, {"github": github})["title"]
        for name, job in workflow["jobs"].items():
            context = {"github": github, "needs": {needed: {"outputs": done.outputs} for needed, done in jobs.items()}}
            if is_due(job, context, any(done.failed for done in jobs.values())):
                for shard in job.get("strategy", {}).get("matrix", {}).get("shard", [""]):
                    jobs[f"{name}{shard}"] = self._job(job, {**context, "matrix": {"shard": shard}})
        return jobs

    def _job(self, definition, context):
        github, folder = context["github"], Path(tempfile.mkdtemp(dir=self.folder))
        forked = github["event_name"] == "pull_request" and self.hub.pull["head"]["repo"]["full_name"] != self.hub.name
        writes = [name for name, level in definition.get("permissions", {}).items() if level == "write" and not forked]
        job = WorkflowJob(folder, f"job-token-{folder.name}")
        self.hub.tokens[job.token] = Token(BOT, tuple(writes))
        for name in ("workspace", "temp", "cache"):
            (folder / name).mkdir()
        (folder / "event.json").write_text(json.dumps(github["event"]))
        context = {**context, "github": {**github, "token": job.token}, "runner": {"temp": folder / "temp"}}
        job.outputs = filled(definition.get("outputs"), self._steps(job, definition["steps"], context))
        return job

    def _steps(self, job, steps, context):
        context = {**context, "steps": {}}
        for step in steps:
            if not is_due(step, context, job.failed):
                continue
            given = filled(step.get("with"), context)
            if "run" in step:
                outputs = self._shell(job, step, context)
            elif step["uses"] == ACTION:
                outputs = job.action_outputs = self._action(job, given, context)
            else:
                stand_in = re.sub("[/-]", "_", step["uses"].partition("@")[0].removeprefix("actions/"))
                outputs = getattr(self, f"_{stand_in}")(job, given, context["github"])
            outcome = "failure" if job.failed else "success"
            context["steps"][step.get("id")] = {"outputs": outputs or {}, "outcome": outcome}
        return context

    def _action(self, job, given, context):
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        assert given.keys() <= action["inputs"].keys()
        inputs = filled({name: declared["default"] for name, declared in action["inputs"].items()}, context) | given
        context = self._steps(job, action["runs"]["steps"], {**context, "inputs": inputs})
        return filled({name: declared["value"] for name, declared in action["outputs"].items()}, context)

    def _shell(self, job, step, context):
        if step.get("id") == "install" and not self.install:
            (python := job.folder / "temp/reviewbot/venv/bin/python").parent.mkdir(parents=True)
            python.write_text(f'#!/bin/sh\nexec "{self.python}" "$@"\n')
            python.chmod(0o755)
            return {}
        output, summary, github = job.folder / "output", job.folder / "summary", context["github"]
        output.write_text("")
        summary.touch()
        variables = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_EVENT_NAME": github["event_name"],
            "GITHUB_EVENT_PATH": job.folder / "event.json",
            "GITHUB_OUTPUT": output,
            "GITHUB_REPOSITORY": self.hub.name,
            "GITHUB_RUN_ID": github["run_id"],
            "GITHUB_SERVER_URL": self.hub.web,
            "GITHUB_STEP_SUMMARY": summary,
            "GIT_CONFIG_GLOBAL": job.folder / "gitconfig",
            "RUNNER_TEMP": job.folder / "temp",
            "XDG_CACHE_HOME": job.folder / "cache",
            # As if an earlier step had set up the project's environment.
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            **step.get("env", {}),
        }
        assert "${{" not in step["run"]
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=job.folder / "workspace",
            env=os.environ | filled(variables, context),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        job.failed |= done.returncode != 0
        job.log += done.stdout + done.stderr
        job.summary = summary.read_text()
        return dict(line.split("=", 1) for line in output.read_text().splitlines())

    def _checkout(self, job, given, github):
        (job.folder / "workspace").rmdir()
        checkout = self.hub.clone(job.folder / "workspace")
        depth = [] if given["fetch-depth"] == "0" else ["--depth=1"]
        checkout.git("fetch", "-q", *depth, f"file://{self.hub.bare}", given["ref"])
        checkout.git("checkout", "-q", "--detach", given["ref"])
        if self.in_container and os.getuid() == 0:
            os.chown(checkout.root, 1001, 1001)

    def _setup_python(self, job, given, github):
        return {"python-path": self.python}

    def _cache_save(self, job, given, github):
        assert Path(given["path"]) == job.folder / "cache/reviewbot/outcomes"
        self.caches.append((github["ref"], given["key"]))

    def _cache_restore(self, job, given, github):
        visible = (github["ref"], "refs/heads/main")
        found = [key for ref, key in self.caches if ref in visible and key.startswith(given["restore-keys"])]
        self.restored += found[-1:]

    def _upload_artifact(self, job, given, github):
        if any(Path(given["path"]).iterdir()):
            self.artifacts[str(github["run_id"]), given["name"]] = Path(given["path"])

    def _download_artifact(self, job, given, github):
        run, pattern = given.get("run-id", str(github["run_id"])), given.get("name") or given["pattern"]
        assert run == str(github["run_id"]) or given["github-token"]
        found = {name: path for (id, name), path in self.artifacts.items() if id == run and fnmatch(name, pattern)}
        job.failed |= "name" in given and not found
        for name, path in found.items():
            shutil.copytree(
                path, Path(given["path"], name if len(found) > 1 and not given.get("merge-multiple") else "")
            )
