"""Puts the tests that have not run yet in order, the nearest to the change first. The order proves nothing."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from reviewbot.lab.plan import Plan
from reviewbot.model.ids import TestId, file_of, name_of, without_parameters
from reviewbot.runners.protocol import Survey, WaitingTest

_WORD = re.compile(r"\w+")


class Nearness:
    """A test is near if its text, or else its file, names what changed. A name that few files have says the most."""

    def __init__(self, plan: Plan, survey: Survey) -> None:
        self._plan = plan
        self._names_by_file: dict[str, set[str]] = {}
        for test in survey.rest:
            self._names_by_file.setdefault(file_of(test.defined_as), set()).add(_function_of(test))
        self._changed_files = {file.path for file in plan.project.sources.tests}

    def order(self, survey: Survey, seconds: float) -> list[TestId]:
        """List the survey's rest for a run of this length. A test that is known to take longer goes last."""
        reaching = {span for experiment in self._plan.experiments for span in experiment.reach}
        seen_to_run_it = {file_of(test) for span in reaching for test in survey.reached.get(span, ())}

        def distance(test: WaitingTest) -> tuple[float, ...]:
            file, own = file_of(test.id), file_of(test.defined_as)
            by_text, by_file = self._weights.get((own, _function_of(test)), 0), self._weights[own, ""]
            too_long = test.cut_off_after if test.cut_off_after >= seconds else 0
            return too_long, -by_text, file not in self._changed_files, file not in seen_to_run_it, -by_file

        return [test.id for test in sorted(survey.rest, key=distance)]

    @cached_property
    def _weights(self) -> Mapping[tuple[str, str], float]:
        """Weigh each test by its file and function, and each file under the name ""."""
        head, wanted = self._plan.head, _changed_names(self._plan)
        head.load(self._names_by_file)
        named = {
            (path, function): words
            for path, functions in self._names_by_file.items()
            for function, words in _words_by_test(head.read(path) or b"", functions, wanted).items()
        }
        files_with = Counter(word for (_, function), words in named.items() if not function for word in words)
        return {key: sum(1 / files_with[word] for word in sorted(words)) for key, words in named.items()}


def _function_of(test: WaitingTest) -> str:
    return without_parameters(name_of(test.defined_as)).rpartition("::")[2]


def _changed_names(plan: Plan) -> set[str]:
    """Return the names of the changed functions, classes and modules. A folder that is built as one is a module."""
    dotted = [*(edit.function for edit in plan.experiments), *(added.name for added in plan.analysis.additions)]
    paths = [
        PurePosixPath(path) for path in (*(file.path for file in plan.project.sources.production), *plan.project.data)
    ]
    modules = [path.parent.name if plan.project.language.builds_by_folder else path.stem for path in paths]
    return set(_WORD.findall(" ".join([*dotted, *modules])))


def _words_by_test(source: bytes, functions: Collection[str], wanted: Collection[str]) -> dict[str, set[str]]:
    """Find the wanted words from each test's name up to the next one's, and under "" those of the whole file."""
    found: dict[str, set[str]] = {"": set()}
    current = found[""]
    for word in _WORD.findall(source.decode(errors="replace")):
        if word in functions:
            current = found.setdefault(word, set())
        elif word in wanted:
            current.add(word)
            found[""].add(word)
    return found
