"""What the validator finds, and the cap that keeps one repeated mistake from burying the others."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from crawler.urls.spelling import printable

MAX_FAULTS_OF_A_KIND = 10  # In one file.

Severity = Literal["error", "warning"]


class Fault(Struct, frozen=True):
    """An error breaks the protocol or Google's rules. A warning is tolerated, or depends on what no file can show."""

    file: str
    line: int | None
    severity: Severity
    message: str
    remedy: str
    count: int = 1  # More for the one that stands for the rest of its kind.


class Problem(NamedTuple):
    """A fault without its place. The remedy never holds a value, so it also tells one kind from another."""

    message: str
    remedy: str
    severity: Severity = "error"


class FaultLog:
    """The faults of one file."""

    def __init__(self, file: str) -> None:
        self.file = printable(file)
        self._counts: Counter[tuple[Severity, str]] = Counter()
        self._faults: list[Fault] = []

    def add(self, line: int | None, message: str, remedy: str, severity: Severity = "error") -> None:
        self._counts[severity, remedy] += 1
        if self._counts[severity, remedy] <= MAX_FAULTS_OF_A_KIND:
            self._faults.append(Fault(self.file, line, severity, printable(message), remedy))

    def __iter__(self) -> Iterator[Fault]:
        yield from sorted(self._faults, key=lambda fault: fault.line or 0)
        for (severity, remedy), count in self._counts.items():
            if (rest := count - MAX_FAULTS_OF_A_KIND) > 0:
                yield Fault(self.file, None, severity, f"{rest:,} more with the same remedy", remedy, rest)


def quoted(value: str) -> str:
    return f'"{value}"' if len(value) <= 200 else f'"{value[:200]}…"'
