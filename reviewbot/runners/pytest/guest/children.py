"""Carries the tracer into the Python processes that a test starts, by a `sitecustomize` on their PYTHONPATH."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from . import audit, programs, redirect
from .messages import (
    ChildBegan,
    ChildrenExpected,
    EventWriter,
    Launch,
    Settings,
    Span,
    TraceSuite,
    Untraced,
    encode,
    read_launch_file,
)
from .places import Places, spellings
from .reads import Reads
from .tracing import Tracer

_VARIABLE = "PYTHONPATH"
_SITECUSTOMIZE = """\
import sys
sys.path.append({home!r})
try:
    from {package}.children import start_in_child
except Exception:  # a Python too old for the tracer
    with open({events!r}, "a") as events:
        events.write({untraced!r})
else:
    start_in_child({folder!r})
finally:
    sys.path.remove({home!r})
"""


class Children:
    def __init__(self, settings: Settings, places: Places, events: EventWriter) -> None:
        self.may_have_run_the_project = False
        self._settings, self._events = settings, events
        self._homes = (*places.private, *spellings(os.path.dirname(sys.executable)))  # of the project's scripts
        self._folder = ""  # that of the `sitecustomize`, while children are traced
        self._is_patched = False
        self._handlers: audit.Handlers = {
            "subprocess.Popen": lambda program, words, folder, env: self._on_start(words, folder, env),
            "os.posix_spawn": lambda program, words, env: self._on_start(words, None, env),
            "os.exec": lambda program, words, env: self._on_start(words, None, env),
            "os.system": lambda command: self._on_start(["sh", "-c", command], None, None),
        }

    def start(self, watch: Sequence[Span] | None) -> None:
        events, home = self._events.path, os.path.dirname(os.path.dirname(__file__))
        folder, untraced = f"{events}.site", encode(Untraced()).decode()
        os.mkdir(folder)
        with open(os.path.join(folder, "sitecustomize.py"), "w", encoding="utf-8") as script:
            names = {"home": home, "package": __package__, "folder": folder, "events": events}
            script.write(_SITECUSTOMIZE.format(**names, untraced=f"\n{untraced}"))
        with open(os.path.join(folder, "launch.jsonl"), "wb") as file:
            file.write(encode(self._settings, Launch(events), TraceSuite(watch)))
        os.environ[_VARIABLE] = _first(folder, os.environ.get(_VARIABLE, ""))
        if not self._is_patched:
            self._patch_subprocess()
        self.follow(folder)

    def follow(self, folder: str) -> None:
        """Keep this folder on the path of every child, whatever the tests make of the environment."""
        self._folder = folder
        if not self._is_patched:
            self._is_patched = True
            self._patch_os()
        audit.listen(self._handlers)

    def stop(self) -> None:
        folder, self._folder = self._folder, ""
        audit.stop_listening(self._handlers)
        os.remove(os.path.join(folder, "sitecustomize.py"))  # a test module may have kept a copy of the environment
        os.environ[_VARIABLE] = _without(folder, os.environ.get(_VARIABLE, ""))

    def _with_folder(self, search_path: str) -> str:
        # The separator at its end tells the child that the test did not mean it to see this entry.
        return search_path if self._folder in search_path else _first(self._folder + os.sep, search_path)

    def _for_child(self, words: Any, folder: Any, env: Any) -> Any:
        """Return the environment to give a child. That of a program which is not the project's gets no new variable."""
        if not self._folder or env is None:
            return env
        try:
            if _VARIABLE in env or programs.count_pythons(_decoded(words), folder, env, self._homes):
                return {**env, _VARIABLE: self._with_folder(os.fsdecode(env.get(_VARIABLE, "")))}
        except Exception:  # the call itself will raise what the test expects
            pass
        return env

    def _patch_subprocess(self) -> None:
        popen = import_module("subprocess").Popen
        execute_child = popen._execute_child

        def execute_traced_child(process: Any, words: Any, *options: Any) -> Any:
            program, prepare, close, keep, folder, env, start_up, flags, shell, *rest = options
            env = self._for_child(["sh", "-c", *_as_list(words)] if shell else words, folder, env)
            return execute_child(
                process, words, program, prepare, close, keep, folder, env, start_up, flags, shell, *rest
            )

        popen._execute_child = execute_traced_child

    def _patch_os(self) -> None:
        """`os.system` and `multiprocessing` pass on the process's own environment, which `os.environ` sets by these."""
        putenv, unsetenv, execve, decode = os.putenv, os.unsetenv, os.execve, os.fsdecode

        def put(name: Any, value: Any) -> None:
            putenv(name, self._with_folder(decode(value)) if self._folder and decode(name) == _VARIABLE else value)

        def unset(name: Any) -> None:
            if self._folder and decode(name) == _VARIABLE:
                put(name, "")
            else:
                unsetenv(name)

        def execute(path: Any, argv: Any, env: Any) -> None:
            execve(path, argv, self._for_child(argv, None, env))

        vars(os).update(putenv=put, unsetenv=unset, execve=execute)

    def _on_start(self, given: Any, folder: Any, env: Any) -> None:
        words = _decoded(given)
        if programs.is_python(words[0]):
            has_folder = env is None or self._folder in os.fsdecode(env.get(_VARIABLE, ""))
            is_traced = has_folder and not programs.ignores_sitecustomize(words[1:])
            self._events.send(ChildrenExpected(1, certain=True) if is_traced else Untraced())
        elif count := programs.count_pythons(words, folder, env, self._homes):
            self._events.send(ChildrenExpected(count, certain=False))
        else:
            return
        self.may_have_run_the_project = True


def start_in_child(folder: str) -> None:
    settings, launch, job = read_launch_file(os.path.join(folder, "launch.jsonl"))
    assert isinstance(job, TraceSuite)
    events, places = EventWriter(launch.events), Places(settings)
    # The tracer stays `shared`: a child may be a server that outlives the test that started it.
    tracer = Tracer(settings, job.watch, events)
    reads = Reads(places, tracer, events)
    reads.starting_up = False
    Children(settings, places, events).follow(folder)
    events.send(ChildBegan())
    atexit.register(_report_other_copies, settings, tracer, events)
    _hide(folder)
    reads.start()
    tracer.start()
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")  # the one that ours hid
    except ImportError:
        sys.modules["sitecustomize"] = ours


def _hide(folder: str) -> None:
    sys.path[:] = [entry for entry in sys.path if entry.rstrip(os.sep) != folder]
    if rest := _without(folder + os.sep, os.environ[_VARIABLE]):
        os.environ[_VARIABLE] = rest
    else:
        del os.environ[_VARIABLE]
    # The child may be the guest of another review, as when reviewbot's own tests are reviewed.
    for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
        del sys.modules[name]


def _report_other_copies(settings: Settings, tracer: Tracer, events: EventWriter) -> None:
    """A child that was given an environment of its own may have imported the installed project."""
    missing = [path for path in settings.production if path not in tracer.loaded]
    if missing and any(redirect.imported_elsewhere(settings.root, missing)):
        events.send(Untraced())


def _first(folder: str, search_path: str) -> str:
    return folder + os.pathsep + search_path if search_path else folder


def _without(folder: str, search_path: str) -> str:
    return os.pathsep.join(entry for entry in search_path.split(os.pathsep) if entry != folder)


def _as_list(words: Any) -> list[Any]:
    return [words] if isinstance(words, (str, bytes, os.PathLike)) else list(words)


def _decoded(words: Any) -> list[str]:
    return [os.fsdecode(word) for word in _as_list(words)]
