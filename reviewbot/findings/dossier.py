"""All that the rules know."""

from dataclasses import dataclass, field
from typing import Literal

from reviewbot.change.claims import Claim
from reviewbot.change.intent import Intent
from reviewbot.lab.evidence import Evidence
from reviewbot.lab.suppressions import Suppressor
from reviewbot.report.model import FindingKind

Severities = dict[FindingKind, Literal["major", "minor", "note", "off"]]


@dataclass(frozen=True)
class Dossier:
    intent: Intent
    evidence: tuple[Evidence, ...]
    claims: tuple[Claim, ...] = ()
    only_generated: tuple[str, ...] = ()  # the changed files, if all of them are generated
    more_than_code: bool = False  # a template, a data file or source that was not reviewed changed too
    suppressors: tuple[Suppressor, ...] = ()
    severities: dict[str, Severities] = field(default_factory=dict)  # from the configuration, by project
    caveats: tuple[str, ...] = ()
