"""What a shell offers for an argument. Where there is nothing to offer, it says nothing."""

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
    return [
        CompletionItem(each.id, help=one_line(each.title))
        for each in findings
        if each.id.isalnum() and each.id.startswith(typed) and (each.fix or context.command.name != "fix")
    ]
