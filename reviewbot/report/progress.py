"""Progress goes to stderr: a live bar on a terminal, and a few plain lines in a log."""

import threading
import time
from typing import TYPE_CHECKING, Self

from reviewbot.report.escaping import one_line
from reviewbot.report.screen import Screen

if TYPE_CHECKING:
    import rich.progress

SECONDS_BETWEEN_LINES = 10


class Progress:
    """This shows what a review is doing. Any thread may call it."""

    def __init__(self, verbose: bool = False, quiet: bool = False) -> None:
        self._verbose = verbose
        self._screen = Screen(stderr=True)
        self._screen.quiet = quiet
        self._lock = threading.Lock()
        self._bar = _bar(self._screen) if self._screen.is_interactive and self._screen.file.isatty() else None
        self._name = ""
        self._total: int | None = None
        self._done = 0
        self._began = self._last_line = time.monotonic()
        self._ended = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        else:
            self._ticker.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()
        else:
            self._ended.set()
            self._ticker.join()

    def stage(self, name: str, total: int | None = None) -> None:
        with self._lock:
            self._name, self._total, self._done, self._began = name, total, 0, time.monotonic()
            if self._bar:
                for task in self._bar.task_ids:
                    self._bar.remove_task(task)
                self._bar.add_task(one_line(name).encode("ascii", "backslashreplace").decode(), total=total, count="")
            else:
                self._log(f"{name} ({total})" if total else name)

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            if self._bar:
                for task in self._bar.task_ids:
                    self._bar.update(task, advance=1, count=self._done)

    def say(self, prose: str) -> None:
        with self._lock:
            self._log(prose)

    def detail(self, prose: str) -> None:
        if self._verbose:
            self.say(prose)

    def _tick(self) -> None:
        """Keep a log from falling silent, also while one step takes long."""
        while not self._ended.wait(SECONDS_BETWEEN_LINES / 10):
            with self._lock:
                if (now := time.monotonic()) - self._last_line >= SECONDS_BETWEEN_LINES:
                    done = f"{self._done} of {self._total} in " if self._total else f"{self._done} in "
                    self._log(f"{self._name}: {done if self._total or self._done else ''}{now - self._began:.0f} s")

    def _log(self, prose: str) -> None:
        self._last_line = time.monotonic()
        self._screen.paragraph(self._screen.prose(prose))


def _bar(screen: Screen) -> "rich.progress.Progress":
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn("{task.completed}/{task.total}", "{task.fields[count]}", markup=False),
        progress.TimeElapsedColumn(),
        console=screen,
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
        redirect_stderr=False,
    )
