"""Problems that may concern thousands of pages, said once each."""

import logging
from collections import Counter
from typing import Generic, TypeVar

from crawler.urls.spelling import readable

T = TypeVar("T")
log = logging.getLogger(__name__)


class Tally(Generic[T]):
    """How often something happened, and the first case."""

    count = 0
    example: T  # Once there is one.

    def add(self, example: T, count: int = 1) -> None:
        if not self.count:
            self.example = example
        self.count += count

    def __bool__(self) -> bool:
        return self.count > 0


class Notes:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, str] = {}

    def add(self, problem: str, example: str) -> None:
        self.counts[problem] += 1
        self.examples.setdefault(problem, example)

    def warn(self) -> None:
        for problem, count in self.counts.items():
            more = f" and {count - 1:,} more" if count > 1 else ""
            log.warning("%s: %s%s.", problem, readable(self.examples[problem]), more)
