"""Run `./dev python docs/picture.py` to draw the README's picture from a real run of the demo."""

import io
import os
import re
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

from rich.console import Console
from rich.text import Text

terminal = {**os.environ, "TTY_COMPATIBLE": "1", "FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": "100"}
terminal.pop("NO_COLOR", None)
shown = subprocess.run([sys.executable, "-m", "reviewbot", "demo"], env=terminal, capture_output=True, text=True).stdout
first_finding = takewhile(lambda line: "reviewbot rerun" not in line.plain, Text.from_ansi(shown).split("\n"))

console = Console(record=True, width=100, file=io.StringIO())
console.print(*first_finding, sep="\n")
svg = console.export_svg(title="reviewbot demo", unique_id="demo")
Path(__file__).with_name("demo.svg").write_text(re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL))
