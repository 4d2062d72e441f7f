"""Changes to analyse, and what their edits make of the files."""

from textwrap import indent

from mutators import edits
from mutators.python import analyse
from tests.support import as_bytes, sources


class AnalysedChange:
    """A text stands for the one file `m.py`."""

    def __init__(self, base, head, **options):
        base, head = ({"m.py": side} if isinstance(side, str | bytes) else side for side in (base, head))
        self.sources = sources(base, head, **options)
        self.analysis = analyse(self.sources)
        self.sites, self.mutants = self.analysis.sites, self.analysis.mutants

    def texts(self):
        return [(site.head_text, site.base_text) for site in self.sites]

    def actions(self, kind=None):
        return [mutant.action for mutant in self.mutants if kind in (None, mutant.kind)]

    def edited(self, chosen, path="m.py"):
        return edits.apply(self.sources.head.read(path) or b"", [edit for edit in chosen if edit.path == path])

    def reverted(self, *indexes, path="m.py"):
        chosen = [self.sites[index] for index in indexes] or self.sites
        return self.edited(self.analysis.revert(chosen), path).decode()

    def group(self, index):
        """The indexes of the sites that are put back with this one."""
        keys = [site.key for site in self.sites]
        found = [index]
        for member in found:
            found += [keys.index(key) for key in self.sites[member].needs if keys.index(key) not in found]
        return sorted(found)


def function(body):
    return "def f(a, b):\n" + indent(as_bytes(body).decode().rstrip() + "\n", "    ")


def in_function(base, head, **options):
    return AnalysedChange(function(base), function(head), **options)


def new_function(body, **options):
    return AnalysedChange({}, function(body), **options)


def run(text):
    namespace = {}
    exec(compile(text, "m.py", "exec"), namespace)
    return namespace
