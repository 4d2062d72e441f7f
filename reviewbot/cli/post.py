"""`reviewbot post` puts a saved report on its pull request."""

import click


@click.command("post")
@click.argument("report", metavar="REPORT.json")
def command(report: str) -> None:
    """Post a finished report to its pull request.

    It runs none of the project's code and treats the report as untrusted, so it may hold a token that can write.
    The exit code says whether posting worked, whatever the report's verdict.
    """
    from reviewbot.github.posting import post_report
    from reviewbot.report.storage import load_report

    post_report(load_report(report))
