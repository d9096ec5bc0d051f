"""Problems that may concern thousands of pages, said once each."""

import logging
from collections import Counter

from crawler.urls.spelling import readable

log = logging.getLogger(__name__)


class Notes:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, problem: str, loc: str) -> None:
        self._counts[problem] += 1
        self._examples.setdefault(problem, loc)

    def warn(self) -> None:
        for problem, count in self._counts.items():
            more = f" and {count - 1:,} more" if count > 1 else ""
            log.warning("%s: %s%s.", problem, readable(self._examples[problem]), more)
