"""Sorts the flags of a `go test` command into those that build a test binary and those that it takes."""

from collections.abc import Sequence
from dataclasses import dataclass

_BUILD_SWITCHES = {"asan", "buildvcs", "linkshared", "modcacherw", "msan", "race", "trimpath"}
_BUILD_OPTIONS = {
    *("asmflags", "buildmode", "compiler", "gccgoflags", "gcflags", "installsuffix", "ldflags", "mod", "modfile"),
    *("overlay", "p", "pgo", "pkgdir", "tags", "toolexec"),
}
_TEST_SWITCHES = {"short"}
_TEST_OPTIONS = {"cpu", "parallel", "run", "shuffle", "skip", "timeout"}
_SPEC_FILTERS = ("ginkgo.focus", "ginkgo.skip", "ginkgo.label-filter", "ginkgo.sem-ver-filter")
# These measure, repeat or report, and have no say in a test's colour.
_DROPPED_SWITCHES = {"a", "benchmem", "cover", "failfast", "fullpath", "json", "v", "work", "x"}
_DROPPED_OPTIONS = {"bench", "benchtime", "count", "covermode", "coverpkg", "coverprofile", "outputdir", "vet"}


@dataclass(frozen=True)
class Flags:
    build: tuple[str, ...]
    test: tuple[str, ...]

    def last(self, name: str) -> str:
        """Return the value that holds for a flag such as `-ldflags` or `-test.skip`."""
        values = [flag.partition("=")[2] for flag in (*self.build, *self.test) if flag.startswith(f"{name}=")]
        return values[-1] if values else ""

    @property
    def leave_out_tests(self) -> bool:
        shorts = [flag.partition("=")[2] for flag in self.test if flag.partition("=")[0] == "-test.short"]
        is_short = bool(shorts) and shorts[-1].lower() not in ("0", "f", "false")
        filters_specs = any(flag.lstrip("-").startswith(_SPEC_FILTERS) for flag in self.test)
        return (
            is_short or filters_specs or bool(self.last("-test.skip")) or self.last("-test.run") not in ("", ".", ".*")
        )


def sort_flags(inherited: Sequence[str], configured: Sequence[str]) -> Flags:
    """Sort GOFLAGS and `go-flags`. As under `go test`, only an unknown flag of the latter goes to the binary."""
    build, test, _ = _sort(inherited)
    own_build, own_test, custom = _sort(configured)
    return Flags((*build, *own_build), (*test, *own_test, *custom))


def _sort(words: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    build, test, custom = [], [], []
    pending = iter(words)
    for word in pending:
        name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
        if not word.startswith("-"):
            custom.append(word)
            continue
        if not equals and name in _BUILD_OPTIONS | _TEST_OPTIONS | _DROPPED_OPTIONS:
            equals, value = "=", next(pending, "")
        if name == "args":
            custom += pending
        elif name in _BUILD_SWITCHES | _BUILD_OPTIONS:
            build.append(f"-{name}{equals}{value}")
        elif name in _TEST_SWITCHES | _TEST_OPTIONS:
            test.append(f"-test.{name}{equals}{value}")
        elif name not in _DROPPED_SWITCHES | _DROPPED_OPTIONS:
            custom.append(word)
    return build, test, custom
