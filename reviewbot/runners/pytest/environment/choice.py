"""Chooses the interpreter for the tests: the one given, the first that can, or one built for the purpose."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from mutators.prose import code
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment.candidates import candidates, python_in
from reviewbot.runners.pytest.environment.interpreter import Interpreter, probe
from reviewbot.runners.pytest.environment.needs import Needs
from reviewbot.runners.pytest.environment.store import build_into, caveats_of, place_for, stored, what_is_installed

BUILT = "built by reviewbot from the project's metadata"


class Choice(NamedTuple):
    interpreter: Interpreter
    origin: str
    final: bool  # more requirements would lead to no other: it is the user's own, or all that was left
    caveats: tuple[str, ...] = ()


def choose(setup: Setup, needs: Needs) -> Choice:
    if setup.python:
        return Choice(_given(setup.python, setup, needs), "given with --python", final=True)
    passed_over: list[tuple[Interpreter, str, str]] = []
    folder = (setup.checkout or needs.project.root) / setup.project
    if not folder.is_dir():
        folder = needs.project.root
    for candidate in candidates(setup, bool(needs.project.poetry)):
        if any(candidate.python.parent == other.executable.parent for other, _, _ in passed_over):
            continue
        if not (found := probe(candidate.python, folder, setup.clock)):
            continue
        # What someone set up for this project is trusted to hold the test tools that matter.
        made_for_it = candidate.dedicated or needs.is_installed_from_source(found)
        fault = needs.cannot_run(found) if made_for_it else needs.falls_short(found)
        if not fault:
            return Choice(found, candidate.origin, final=made_for_it)
        passed_over.append((found, candidate.origin, fault))
    try:
        built = _built(setup, needs, passed_over)
        return Choice(built, BUILT, final=False, caveats=caveats_of(built))
    except NoVerdictError as error:
        for found, origin, fault in passed_over:
            if not needs.cannot_run(found):
                caveat = f"The tests run on {origin}, although it {fault}. {error.cause} {error.cure}"
                setup.say(caveat)
                return Choice(found, f"{origin}, which {fault}", final=True, caveats=(caveat,))
        raise


def _given(given: Path, setup: Setup, needs: Needs) -> Interpreter:
    python = python_in(given) if given.is_dir() else Path(shutil.which(given) or given)
    if not (found := probe(Path(os.path.abspath(python)), Path.cwd(), setup.clock)):
        cure = "Give --python the path of an interpreter or of a virtualenv."
        raise UsageError("bad-python", f"{code(str(given), 300)} is not a working Python 3.", cure)
    if fault := needs.cannot_start(found):
        cure = "Name one in which `python -m pytest` works, or leave out --python to have one found or built."
        raise NoVerdictError("unfit-python", f"{code(str(given), 300)} {fault}.", cure)
    return found


def _built(setup: Setup, needs: Needs, passed_over: list[tuple[Interpreter, str, str]]) -> Interpreter:
    reasons = "; ".join(f"{origin} {fault}" for _, origin, fault in passed_over)
    cause = f"No interpreter has what the tests need: {reasons}."
    if not setup.config.build_environment:
        cure = "Install what is lacking, name another with --python, or take out `build-environment = false`."
        raise NoVerdictError("no-environment", cause, cure)
    installed = what_is_installed(needs)
    place = setup.environments.get(installed) or place_for(needs)
    if not (built := stored(place, setup)):
        setup.say(f"{cause} Building an environment with uv in {code(str(place), 300)}, which later runs reuse.")
        setup.stage("Building an environment", None)
        built = build_into(place, setup, needs, [found for found, _, _ in passed_over])
    setup.environments[installed] = place
    return built
