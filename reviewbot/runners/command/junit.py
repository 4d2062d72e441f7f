"""Reads each test's result from JUnit XML, as written by pytest, unittest-xml-reporting, Node, Maven and others."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from reviewbot.model.evidence import Stop
from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Colour

# Runners copy what tests print into the file, colour codes and all, and XML forbids those bytes.
_FORBIDDEN = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(x0*1[bB]|0*27|x?0+);")
_CRASH = re.compile(r"(?!Assertion)(\w+\.)*[A-Z]\w*(Error|Exception)\b")
_IN_FIXTURE = re.compile(r"failed on (setup|teardown) with|.*\bin (setUp|tearDown)(Class|Module)?$", re.MULTILINE)
_FRAME = re.compile(r"""([^\s"'()]+)(?:", line |:)\d+""")
_INNERMOST_FIRST = re.compile(r"^\s*at ", re.MULTILINE)  # as Node and the JVM print a stack


@dataclass(frozen=True)
class JUnitCase:
    id: TestId
    colour: Colour
    seconds: float = 0
    by_check: bool = False
    message: str = ""  # one line: the failure, or the reason for the skip
    details: str = ""
    stop: Stop | None = None  # None also where the test failed after it had begun
    origin: str = ""  # the innermost file of the repository in its trace

    @property
    def defined_as(self) -> TestId:
        """Return the id without pytest's parameters or unittest's subtest. Other runners' names may hold brackets."""
        return re.sub(r"(::test\w*) ?[\[(].*", r"\1", self.id, flags=re.DOTALL)


class JUnitIds:
    """This makes ids of the form "path::Class::name" out of what the XML says."""

    def __init__(self, paths: Iterable[str], project: str) -> None:
        self._project = PurePosixPath(project)
        self._paths = set(paths)
        self._by_module: dict[tuple[str, ...], str] = {}
        # Of two files with one dotted name the later wins: that in the project, and nearer to its top.
        for path in sorted(self._paths, key=lambda path: (path.startswith(project), -len(path), path)):
            parts = PurePosixPath(path).with_suffix("").parts
            self._by_module |= {parts[depth:]: path for depth in range(len(parts))}

    def id_of(self, file: str, classname: str, name: str, root: Path) -> TestId:
        if not classname and (module := self._by_module.get(tuple(name.split(".")))) and module.endswith(".py"):
            return module  # pytest could not collect it
        parts = tuple(classname.split("."))
        end = len(parts)
        while end and parts[:end] not in self._by_module:
            end -= 1
        named = self._by_module.get(parts[:end])
        # For an inherited test, `file` is where its base class is.
        given = self._tracked(file, root) or self._tracked(classname, root)
        if named and (not given or given == named or end > 1):
            return "::".join([named, *parts[end:], name])
        prefix = [given] if given else []
        if classname and not self._tracked(classname, root):
            prefix.append(classname)
        return "::".join([*prefix, name])

    def origin(self, trace: str, root: Path) -> str:
        files = (self._tracked(file.removeprefix("file://"), root) for file in _FRAME.findall(trace))
        paths = [path for path in files if path] or [""]
        return paths[0] if _INNERMOST_FIRST.search(trace) else paths[-1]

    def _tracked(self, file: str, root: Path) -> str | None:
        path = file.replace("\\", "/").removeprefix(f"{root.as_posix()}/")
        return next((option for option in (str(self._project / path), path) if option in self._paths), None)


def read_cases(files: Iterable[Path], ids: JUnitIds, root: Path) -> list[JUnitCase] | None:
    """Return None if there is no file, or if one is cut off or is not XML."""
    try:
        documents = [ElementTree.fromstring(_cleaned(file.read_bytes())) for file in files]
    except (OSError, ElementTree.ParseError, ValueError, LookupError):
        return None
    cases: list[JUnitCase] = []
    repeats: Counter[str] = Counter()
    for document in documents:
        for element, file in _elements(document, ""):
            test = ids.id_of(file, element.get("classname", ""), _portable(element.get("name", ""), root), root)
            repeats[test] += 1
            cases.append(_case(element, test if repeats[test] == 1 else f"{test} ({repeats[test]})", ids, root))
    return cases if documents else None


def _cleaned(content: bytes) -> bytes:
    return content if content[:2] in (b"\xff\xfe", b"\xfe\xff") else _FORBIDDEN.sub(b"", content).lstrip()


def _elements(element: ElementTree.Element, file: str) -> Iterator[tuple[ElementTree.Element, str]]:
    file = element.get("file") or file
    if _tag(element) == "testcase":
        yield element, file
    for child in element:
        yield from _elements(child, file)


def _portable(text: str, root: Path) -> str:
    """Make a text the same in every copy."""
    for folder in (root.resolve(), root):
        text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), ".")
    return text


def _case(element: ElementTree.Element, name: str, ids: JUnitIds, root: Path) -> JUnitCase:
    marks = {_tag(child): child for child in element}
    if (skip := marks.get("skipped")) is not None:  # Node gives an unfinished test that fails both marks, and passes
        stop: Stop = "expected failure" if skip.get("type") in ("pytest.xfail", "todo") else "skip"
        return JUnitCase(name, "skipped", message=_message(skip, root), stop=stop)
    if (problem := marks.get("failure", marks.get("error"))) is None:
        return JUnitCase(name, "green", _seconds(element))
    message, trace = _message(problem, root), problem.text or ""
    by_check = _tag(problem) != "error" and not _CRASH.match(message)
    errors = _error_lines(trace)
    case = JUnitCase(name, "red", _seconds(element), by_check, message, f"{message}\n{errors}")
    if message == "collection failure":  # pytest's words, which say nothing of the cause
        cause = _portable(errors.rpartition("\n")[2].removeprefix("E ").strip(), root)
        return replace(case, stop="collection", message=cause or message)
    if _IN_FIXTURE.search(f"{message}\n{trace}"):
        return replace(case, stop="set-up")
    return replace(case, origin=ids.origin(trace, root))


def _message(mark: ElementTree.Element, root: Path) -> str:
    return _portable((mark.get("message") or mark.text or "").strip().partition("\n")[0], root)


def _error_lines(trace: str) -> str:
    """Keep the lines of a trace that state an error. The rest quotes source code, which may name any error."""
    return "\n".join(line for line in trace.splitlines() if _CRASH.match(line.removeprefix("E ").lstrip()))


def _seconds(element: ElementTree.Element) -> float:
    with suppress(ValueError):
        if math.isfinite(seconds := float(element.get("time", "0"))):
            return seconds
    return 0


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
