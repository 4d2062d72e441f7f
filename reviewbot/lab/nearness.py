"""Puts the tests that have not run yet in order, the nearest to the change first. The order proves nothing."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath

from reviewbot.lab.mentions import WORD, by_rarity, texts_of
from reviewbot.lab.plan import Plan
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.pace import LONGEST_OVERRUN
from reviewbot.runners.protocol import Survey, WaitingTest


class Nearness:
    """A test is near if its text, or else its file, names what changed. A name that few have says the most."""

    def __init__(self, plan: Plan, survey: Survey) -> None:
        self._plan, self._definitions = plan, {test.defined_as for test in survey.rest}
        self._changed_files = {file.path for file in plan.project.sources.tests}

    def order(self, survey: Survey, seconds: float) -> list[TestId]:
        """List the survey's rest for a run of this length, less the tests that are known not to end in it."""
        reaching = {span for experiment in self._plan.experiments for span in experiment.reach}
        seen_to_run_it = {file_of(test) for span in reaching for test in survey.reached.get(span, ())}

        def distance(test: WaitingTest) -> tuple[float, ...]:
            file = file_of(test.id)
            by_text, by_file = self._of_tests[test.defined_as], self._of_files[file_of(test.defined_as)]
            too_long = test.cut_off_after if test.cut_off_after >= seconds else 0
            return too_long, -by_text, file not in self._changed_files, file not in seen_to_run_it, -by_file

        may_end = (test for test in survey.rest if test.cut_off_after < (1 + LONGEST_OVERRUN) * seconds)
        return [test.id for test in sorted(may_end, key=distance)]

    @cached_property
    def _of_tests(self) -> Mapping[TestId, float]:
        return self._weighed(texts_of(self._plan.head, self._definitions))

    @cached_property
    def _of_files(self) -> Mapping[str, float]:
        head, paths = self._plan.head, set(map(file_of, self._definitions))
        return self._weighed({path: (head.read(path) or b"").decode(errors="replace") for path in paths})

    def _weighed(self, texts: Mapping[str, str]) -> Mapping[str, float]:
        wanted = _changed_names(self._plan)
        return by_rarity({key: wanted.intersection(WORD.findall(text)) for key, text in texts.items()})


def _changed_names(plan: Plan) -> set[str]:
    """Return the names of the changed functions, classes and modules. A folder that is built as one is a module."""
    dotted = [*(edit.function for edit in plan.experiments), *(added.name for added in plan.analysis.additions)]
    paths = [
        PurePosixPath(path) for path in (*(file.path for file in plan.project.sources.production), *plan.project.data)
    ]
    modules = [path.parent.name if plan.project.language.builds_by_folder else path.stem for path in paths]
    return set(WORD.findall(" ".join([*dotted, *modules])))
