"""The one way to a terminal or a log: nothing printed here can be an escape, markup or a workflow command."""

import os
from contextlib import suppress

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from mutators.prose import spans
from reviewbot.report.escaping import one_line, without_commands

_WIDEST = 110
_ASCII = str.maketrans({"·": "-", "…": "..."})


class Screen(Console):
    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    @property
    def room(self) -> int:
        """The width to lay text out in."""
        return min(self.width, _WIDEST) if self.is_terminal else _WIDEST

    def on_broken_pipe(self) -> None:
        """After `| head`, carry on in silence: rich would exit with 1, which here means findings."""
        self.quiet = True
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    def prose(self, sentence: str, style: str = "", ticks: bool = True) -> Text:
        """Code is coloured, or else stands between backticks unless `ticks` is off."""
        tick = "`" if ticks and (self.no_color or not self.color_system) else ""
        pieces = spans(one_line(sentence))
        return Text.assemble(*((f"{tick}{text}{tick}", "cyan") if code else text for text, code in pieces), style=style)

    def paragraph(self, text: Text, indent: int = 0, label: Text | None = None) -> None:
        """Wrapped on a terminal, under a hanging `label`. Piped, it stays one line, so that grep finds it."""
        margin = Text(" " * indent) + (label or "")
        for line in text.wrap(self, max(self.room - margin.cell_len, 20)) if self.is_terminal else [text]:
            line.rstrip()
            self.verbatim(margin + line)
            margin = Text(" " * margin.cell_len)

    def verbatim(self, line: Text) -> None:
        """One line that is already `visible`."""
        safe = without_commands(line.plain.translate(_ASCII) if self.options.ascii_only else line.plain)
        safe = safe.encode(self.encoding, "backslashreplace").decode(self.encoding)
        # Rendered by hand, since `print` would turn a patch's tabs into spaces.
        shown = line if safe == line.plain else Text(safe, line.style)
        self.print(Segments([*shown.render(self), Segment.line()]), style=shown.style or None, soft_wrap=True)
