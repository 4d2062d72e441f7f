"""Each folder here holds what a release of reviewbot stored, which every later release must open whole.

The files are that release's own output, or a configuration that it accepted. Never edit or regenerate them: when a
format changes, add a folder.
"""

from pathlib import Path

RELEASE_0_1_0 = Path(__file__).parent / "0.1.0"  # commit 5193645
