"""Carries the tracer into the Python processes that a test starts, by a `sitecustomize` on their PYTHONPATH.

Under -I, -E or -S, Python loads no such module. There the command is rewritten to start the tracer, and then its main.
"""

from __future__ import annotations

import atexit
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from . import audit, programs, redirect
from .messages import (
    ChildBegan,
    ChildrenExpected,
    EventWriter,
    Launch,
    Settings,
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
_RUN_MAIN = (  # it leaves no name in `__main__`
    "__import__('sys').path.insert(0, {home!r}); "
    "__import__('importlib').import_module('{package}.children').run_main({folder!r})"
)
_HOME = os.path.dirname(os.path.dirname(__file__))


class Children:
    def __init__(self, settings: Settings, places: Places, events: EventWriter) -> None:
        self.may_have_run_the_project = False
        self._settings, self._events = settings, events
        self._homes = (*places.private, *spellings(os.path.dirname(sys.executable)))  # of the project's scripts
        self._folder = ""  # that of the `sitecustomize`, while children are traced
        self._is_patched = False
        self._last_words: list[str] = []
        self._handlers: audit.Handlers = {
            "subprocess.Popen": lambda program, words, folder, env: self._on_start(words, folder, env),
            "os.posix_spawn": self._on_spawn,
            "os.exec": lambda program, words, env: self._on_start(words, None, env),
            "os.system": lambda command: self._on_start(["sh", "-c", command], None, None),
        }

    def start(self, job: TraceSuite) -> None:
        events = self._events.path
        folder, untraced = f"{events}.site", encode(Untraced()).decode()
        os.mkdir(folder)
        with open(os.path.join(folder, "sitecustomize.py"), "w", encoding="utf-8") as script:
            names = {"home": _HOME, "package": __package__, "folder": folder, "events": events}
            script.write(_SITECUSTOMIZE.format(**names, untraced=f"\n{untraced}"))
        with open(os.path.join(folder, "launch.jsonl"), "wb") as file:
            file.write(encode(self._settings, Launch(events), TraceSuite(job.watch, every_line=job.every_line)))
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

    def _run_main(self) -> str:
        return _RUN_MAIN.format(home=_HOME, package=__package__, folder=self._folder)

    def _with_tracer(self, given: Any, folder: Any) -> Any:
        """Rewrite a command of this very interpreter's that would load no `sitecustomize`."""
        if not self._folder or not isinstance(given, (list, tuple)) or not given or str(given[0]) != sys.executable:
            return given
        with suppress(TypeError):  # the call itself will raise it
            command = programs.parse_python(_decoded(given[1:]))
            mode, main = command.main[0], command.main[1:]
            if command.ignores_sitecustomize and main and (mode or os.path.isfile(os.path.join(folder or "", main[0]))):
                return [sys.executable, *command.options, "-c", self._run_main(), *command.main]
        return given

    def _patch_subprocess(self) -> None:
        popen = import_module("subprocess").Popen
        execute_child = popen._execute_child

        def execute_traced_child(process: Any, words: Any, *options: Any) -> Any:
            program, prepare, close, keep, folder, env, start_up, flags, shell, *rest = options
            env = self._for_child(["sh", "-c", *_as_list(words)] if shell else words, folder, env)
            words = words if shell or program else self._with_tracer(words, folder)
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

    def _on_spawn(self, program: Any, given: Any, env: Any) -> None:
        # `Popen` may call `posix_spawn`, and has then announced this child already.
        if _decoded(given) != self._last_words or (env is not None and self._folder not in env.get(_VARIABLE, "")):
            self._on_start(given, None, env)
        self._last_words = []

    def _on_start(self, given: Any, folder: Any, env: Any) -> None:
        words = self._last_words = _decoded(given)
        if programs.is_python(words[0]):
            has_folder = env is None or self._folder in os.fsdecode(env.get(_VARIABLE, ""))
            has_site = has_folder and not programs.parse_python(words[1:]).ignores_sitecustomize
            is_traced = has_site or self._run_main() in words
            self._events.send(ChildrenExpected(1, certain=True) if is_traced else Untraced())
        elif count := programs.count_pythons(words, folder, env, self._homes):
            self._events.send(ChildrenExpected(count, certain=False))
        else:
            return
        self.may_have_run_the_project = True


def start_in_child(folder: str) -> None:
    _trace_this_child(folder)
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")  # the one that ours hid
    except ImportError:
        sys.modules["sitecustomize"] = ours


def run_main(folder: str) -> None:
    """Start the tracer, and run what Python was asked to run before its command was rewritten."""
    mode, main, *arguments = sys.argv[1:]
    sys.argv[:] = [mode or main, *arguments]
    sys.path.remove(_HOME)
    if mode != "-c" and sys.path[0] == "":  # `-c` put that there
        sys.path[0] = os.getcwd() if mode else os.path.dirname(os.path.realpath(main))
    _trace_this_child(folder)
    if mode == "-c":
        exec(compile(main, "<string>", "exec", dont_inherit=True), vars(sys.modules["__main__"]))
    elif mode == "-m":
        import_module("runpy").run_module(main, run_name="__main__", alter_sys=True)
    else:
        import_module("runpy").run_path(main, run_name="__main__")


def _trace_this_child(folder: str) -> None:
    settings, launch, job = read_launch_file(os.path.join(folder, "launch.jsonl"))
    assert isinstance(job, TraceSuite)
    events, places = EventWriter(launch.events), Places(settings)
    # The tracer stays `shared`: a child may be a server that outlives the test that started it.
    tracer = Tracer(settings, job, events)
    reads = Reads(places, tracer, events)
    reads.starting_up = False
    Children(settings, places, events).follow(folder)
    events.send(ChildBegan())
    atexit.register(_report_other_copies, settings, tracer, events)
    _hide(folder)
    reads.start()
    tracer.start()


def _hide(folder: str) -> None:
    sys.path[:] = [entry for entry in sys.path if entry.rstrip(os.sep) != folder]
    if rest := _without(folder + os.sep, os.environ.get(_VARIABLE, "")):
        os.environ[_VARIABLE] = rest
    else:
        os.environ.pop(_VARIABLE, None)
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
