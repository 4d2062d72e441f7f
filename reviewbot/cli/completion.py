"""A shell asks these functions how to complete an argument. They never print an error."""

from pathlib import Path

import click
from click.shell_completion import CompletionItem

from reviewbot.errors import ReviewbotError


def branches(context: click.Context, argument: click.Parameter, typed: str) -> list[str]:
    from reviewbot.change.targets import branch_names

    base, dots, head = typed.rpartition("...")
    return [base + dots + name for name in branch_names(Path.cwd()) if name.startswith(head)]


def finding_ids(context: click.Context, argument: click.Parameter, typed: str) -> list[CompletionItem]:
    from reviewbot.cli.last_review import recall
    from reviewbot.report.escaping import one_line

    try:
        findings = recall(context.params.get("report_file")).report.findings
    except ReviewbotError:
        return []
    if context.command.name == "fix":
        findings = tuple(finding for finding in findings if finding.fix)
    return [
        CompletionItem(finding.id, help=one_line(finding.title))
        for finding in findings
        if finding.id.isalnum() and finding.id.startswith(typed)
    ]
