"""Reads each test's result from JUnit XML, as written by pytest, unittest-xml-reporting, Node, Maven and others."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Colour

# Runners copy what tests print into the file, colour codes and all, and XML forbids those bytes.
_FORBIDDEN = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(x0*1[bB]|0*27|x?0+);")
_CRASH = re.compile(r"(?!Assertion)(\w+\.)*[A-Z]\w*(Error|Exception)\b")


@dataclass(frozen=True)
class JUnitCase:
    id: TestId
    colour: Colour
    seconds: float = 0
    by_check: bool = False
    message: str = ""  # one line
    details: str = ""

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
            test = ids.id_of(file, element.get("classname", ""), element.get("name", ""), root)
            repeats[test] += 1
            cases.append(_case(element, test if repeats[test] == 1 else f"{test} ({repeats[test]})"))
    return cases if documents else None


def _cleaned(content: bytes) -> bytes:
    return content if content[:2] in (b"\xff\xfe", b"\xfe\xff") else _FORBIDDEN.sub(b"", content).lstrip()


def _elements(element: ElementTree.Element, file: str) -> Iterator[tuple[ElementTree.Element, str]]:
    file = element.get("file") or file
    if _tag(element) == "testcase":
        yield element, file
    for child in element:
        yield from _elements(child, file)


def _case(element: ElementTree.Element, name: str) -> JUnitCase:
    marks = {_tag(child): child for child in element}
    if "skipped" in marks:  # Node gives an unfinished test that fails both marks, and passes
        return JUnitCase(name, "skipped")
    if (problem := marks.get("failure", marks.get("error"))) is None:
        return JUnitCase(name, "green", _seconds(element))
    message = (problem.get("message") or problem.text or "").strip().partition("\n")[0]
    crashed = _tag(problem) == "error" or _CRASH.match(message)
    return JUnitCase(
        name, "red", _seconds(element), not crashed, message, f"{message}\n{_error_lines(problem.text or '')}"
    )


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
