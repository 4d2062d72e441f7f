"""All printed text passes through here, so that none of it can be an escape, markup or a workflow command."""

import os
from contextlib import suppress

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from mutators.prose import spans
from reviewbot.report.escaping import one_line, without_commands

_WIDEST = 110
_ASCII = str.maketrans({"·": "-", "…": "...", "↵": "\\n"})


class Screen(Console):
    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    @property
    def layout_width(self) -> int:
        return min(self.width, _WIDEST) if self.is_terminal else _WIDEST

    def on_broken_pipe(self) -> None:
        """After `| head`, carry on in silence: rich would exit with 1, which here means findings."""
        self.quiet = True
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    def prose(self, sentence: str, style: str = "", ticks: bool = True) -> Text:
        """Style prose: its code is coloured or, without colour, stands between backticks unless `ticks` is off."""
        tick = "`" if ticks and (self.no_color or not self.color_system) else ""
        pieces = [(f"{tick}{text}{tick}", "cyan") if is_code else text for text, is_code in spans(one_line(sentence))]
        return Text.assemble(*pieces, style=style)

    def paragraph(self, text: Text, indent: int = 0, label: Text | None = None) -> None:
        """Print text beside a hanging `label`. It is wrapped on a terminal, but not in a pipe, where grep reads it."""
        margin = Text(" " * indent) + (label or "")
        lines = text.wrap(self, max(self.layout_width - margin.cell_len, 20)) if self.is_terminal else [text]
        for line in lines:
            line.rstrip()
            self.verbatim(margin + line)
            margin = Text(" " * margin.cell_len)

    def verbatim(self, line: Text) -> None:
        """Print one line, unwrapped. It must have been through `escaping.visible` already."""
        safe = without_commands(line.plain.translate(_ASCII) if self.options.ascii_only else line.plain)
        safe = safe.encode(self.encoding, "backslashreplace").decode(self.encoding)
        # Rendered by hand, since `print` would turn a patch's tabs into spaces.
        shown = line if safe == line.plain else Text(safe, line.style)
        self.print(Segments([*shown.render(self), Segment.line()]), style=shown.style or None, soft_wrap=True)
