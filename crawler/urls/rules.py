"""What can be said against a URL from its text alone. The first objection wins and is recorded."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from crawler.reasons import Reason, Verdict
from crawler.settings import CrawlSettings, UrlSettings
from crawler.urls.actions import is_action
from crawler.urls.patterns import Patterns, repeats_itself
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope

MAX_URL_CHARS = 2_047


class Filters(UrlSettings, frozen=True, kw_only=True):
    has_credentials: bool = False  # The credentials themselves stay out of the state.


def filters_of(settings: CrawlSettings) -> Filters:
    return Filters(**{name: getattr(settings, name) for name in Filters.__struct_fields__})


class Rules:
    """What a rule may ask: the filters, with their patterns compiled, and the site."""

    def __init__(self, filters: Filters, scope: Scope, robots: Robots) -> None:
        self.filters, self.scope, self.robots, self.max_depth = filters, scope, robots, filters.max_depth
        self.include, self.exclude = Patterns(filters.include), Patterns(filters.exclude)
        self.exclude_regex = [re.compile(expression) for expression in filters.exclude_regex]
        self.always_list, self.unlist = Patterns(filters.always_list), Patterns(filters.unlist)
        self.always_fetch = Patterns(filters.not_trap + filters.always_list)

    def objection(self, path: str) -> Verdict | None:
        for rule in URL_RULES:
            if objection := rule(path, self):
                return objection
        return None


def out_of_scope(path: str, rules: Rules) -> Verdict | None:
    return None if rules.scope.contains(path) else Verdict(Reason.OUT_OF_SCOPE)


def too_long(path: str, rules: Rules) -> Verdict | None:
    return Verdict(Reason.TOO_LONG) if len(rules.scope.loc(path)) > MAX_URL_CHARS else None


def excluded(path: str, rules: Rules) -> Verdict | None:
    if pattern := rules.exclude.match(path):
        return Verdict(Reason.EXCLUDED, detail=f"--exclude {pattern}")
    if rules.include and not rules.include.match(path):
        return Verdict(Reason.EXCLUDED, detail="no --include matches")
    for expression in rules.exclude_regex:
        # People anchor an expression at the path or at the scheme, and type letters or escapes.
        if any(map(expression.search, (path, unquote(path), rules.scope.loc(path)))):
            return Verdict(Reason.EXCLUDED, detail=f"--exclude-regex {expression.pattern}")
    return None


def disallowed(path: str, rules: Rules) -> Verdict | None:
    return None if rules.robots.allows(path) else Verdict(Reason.ROBOTS)


def acts(path: str, rules: Rules) -> Verdict | None:
    is_unsafe = rules.filters.has_credentials and is_action(path) and not rules.always_list.match(path)
    return Verdict(Reason.ACTION) if is_unsafe else None


def repeating_path(path: str, rules: Rules) -> Verdict | None:
    pattern = repeats_itself(path)
    is_trap = pattern and not rules.always_fetch.match(path)
    return Verdict(Reason.TRAP, pattern=pattern, rule="repeating_path") if is_trap else None


URL_RULES: list[Callable[[str, Rules], Verdict | None]] = [
    out_of_scope,
    too_long,
    excluded,
    disallowed,
    acts,
    repeating_path,
]
