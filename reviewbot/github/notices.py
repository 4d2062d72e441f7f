"""Remarks beside the report. They go to standard error, so that they never mix with a report that is piped on."""


def tell(prose: str) -> None:
    from reviewbot.report.screen import Screen

    screen = Screen(stderr=True)
    screen.paragraph(screen.prose(prose))
