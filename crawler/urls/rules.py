"""What can be said against a URL without fetching it. The first objection wins and is recorded."""

import re
from urllib.parse import unquote

from msgspec import Struct

from crawler.reasons import Reason
from crawler.settings import CrawlSettings
from crawler.urls.families import repeats_itself
from crawler.urls.patterns import Patterns
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope

MAX_URL_CHARS = 2_047
Objection = tuple[Reason, str | None]


class Filters(Struct, frozen=True):
    """The settings that choose URLs. The state keeps them, so that `explain` can apply them too."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    exclude_regex: tuple[str, ...] = ()
    max_depth: int | None = None
    not_trap: tuple[str, ...] = ()


def filters_of(settings: CrawlSettings) -> Filters:
    return Filters(**{name: getattr(settings, name) for name in Filters.__struct_fields__})


class Rules:
    def __init__(self, filters: Filters, scope: Scope, robots: Robots) -> None:
        self._scope, self._robots = scope, robots
        self._include, self._exclude = Patterns(filters.include), Patterns(filters.exclude)
        self._exclude_regex = [re.compile(expression) for expression in filters.exclude_regex]
        self._not_trap = Patterns(filters.not_trap)

    def objection(self, path: str) -> Objection | None:
        return self._outside(path) or self._too_long(path) or self.excluded(path) or self.disallowed(path)

    def _outside(self, path: str) -> Objection | None:
        return None if self._scope.contains(path) else (Reason.OUT_OF_SCOPE, None)

    def _too_long(self, path: str) -> Objection | None:
        return (Reason.TOO_LONG, None) if len(self._scope.loc(path)) > MAX_URL_CHARS else None

    def excluded(self, path: str) -> Objection | None:
        if pattern := self._exclude.match(path):
            return Reason.EXCLUDED, f"--exclude {pattern}"
        if self._include and not self._include.match(path):
            return Reason.EXCLUDED, "no --include matches"
        for expression in self._exclude_regex:
            # People anchor an expression at the path or at the scheme, and type letters or escapes.
            if any(map(expression.search, (path, unquote(path), self._scope.loc(path)))):
                return Reason.EXCLUDED, f"--exclude-regex {expression.pattern}"
        return None

    def disallowed(self, path: str) -> Objection | None:
        return None if self._robots.allows(path) else (Reason.ROBOTS, None)

    def may_be_trap(self, path: str) -> bool:
        return not self._not_trap.match(path)

    def repeating(self, path: str) -> Objection | None:
        pattern = repeats_itself(path)
        return (Reason.TRAP, pattern) if pattern and self.may_be_trap(path) else None
