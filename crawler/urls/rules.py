"""What can be said against a URL without fetching it. The first objection wins and is recorded."""

import re
from urllib.parse import unquote

from crawler.reasons import Reason
from crawler.settings import CrawlSettings
from crawler.urls.families import repeats_itself
from crawler.urls.patterns import Patterns
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope

MAX_URL_CHARS = 2_047
Objection = tuple[Reason, str | None]


class Rules:
    def __init__(self, settings: CrawlSettings, scope: Scope, robots: Robots) -> None:
        self._scope, self._robots = scope, robots
        self._include, self._exclude = Patterns(settings.include), Patterns(settings.exclude)
        self._exclude_regex = [re.compile(expression) for expression in settings.exclude_regex]
        self._not_trap = Patterns(settings.not_trap)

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
