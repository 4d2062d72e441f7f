"""The code that runs inside the project's pytest: standard library only, Python 3.9+, pytest 7+.

It is copied to the scratch folder as `_reviewbot_guest`, so its imports are relative. It raises no warning, and
keeps what tests like to patch in attributes, where neither `mock.patch` nor a scan of module globals finds it.
The host imports only `messages` and `naming`.
"""

import os

TEMPORARY_FOLDER = os.environ.get("TMPDIR", os.devnull)  # the worker's own; read before a conftest can change it
