"""Each expected failure has a name that leads to its cause and cure in docs/errors.md."""


class ReviewbotError(Exception):
    exit_code: int

    def __init__(self, name: str, cause: str, cure: str, output: str = "") -> None:
        super().__init__(f"{cause} {cure}")
        self.name = name
        self.cause = cause
        self.cure = cure
        self.output = output  # of the program that failed, if one did


class UsageError(ReviewbotError):
    """The arguments or the configuration are wrong."""

    exit_code = 2


class NoVerdictError(ReviewbotError):
    """The review could not be fetched, run or posted."""

    exit_code = 3
