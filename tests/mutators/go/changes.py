"""Go changes for the mutators, and the real compiler's opinion of their edits."""

import subprocess
from textwrap import dedent

from mutators.edits import apply, by_path
from mutators.go import analyse, read_tests
from tests.support import sources

GO_MOD = "module example.com/p\n\ngo 1.22\n"


def file(text):
    return "package p\n\n" + dedent(text).lstrip("\n")


def change(base, head, **options):
    """Each side is the text of p.go after its package clause, or whole files by path."""
    base, head = ({"p.go": file(side)} if isinstance(side, str) else side for side in (base, head))
    return sources({"go.mod": GO_MOD, **base}, head, ".go", **options)


def sites(base, head, **options):
    return [(site.head_text, site.base_text) for site in analyse(change(base, head, **options)).sites]


def new_tests(text, **others):
    files = {"p_test.go": file(text)} | {f"{name}.go": file(other) for name, other in others.items()}
    return {test.id.partition("::")[2]: test for test in read_tests(change({}, files))}


def edited(tree, edits):
    files = dict(tree.files)
    for path, own in by_path(edits).items():
        files[path] = apply(files.get(path, b""), own)
    return files


def closure(analysis, chosen):
    by_key = {site.key: site for site in analysis.sites}
    keys = {site.key for site in chosen}
    while more := {needed for key in keys for needed in by_key[key].needs} - keys:
        keys |= more
    return [site for site in analysis.sites if site.key in keys]


def go(folder, files, *command):
    for path, data in {"go.mod": GO_MOD.encode(), **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def compiler_errors(folder, versions):
    """Build many versions of a module in one run, each in a folder of its own."""
    files = {
        f"v{number}/{path}": data.replace(b'"example.com/p/', f'"example.com/p/v{number}/'.encode())
        for number, version in enumerate(versions)
        for path, data in version.items()
        if path != "go.mod"
    }
    return go(folder, files, "go", "build", "./...").stdout
