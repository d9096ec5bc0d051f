"""Warnings about pages, one for each kind however many pages have it."""

import logging
import os
import shlex

from crawler.judge.tries import LONGEST_RUN
from crawler.page.facts import Parsed
from crawler.reasons import IGNORED_CANONICAL
from crawler.store.judging import Judging
from crawler.urls.relations import location
from crawler.urls.scope import folder_of
from crawler.urls.spelling import readable

log = logging.getLogger(__name__)

_MAX_LIMIT_WARNINGS = 10
_MAX_APPS = 3  # With more, the site as a whole is built by scripts.
_SHELL = "{example}{and_others} empty until scripts run. {detail}"
_FRAGMENT_ROUTES = "{example} links to routes after '#', which cannot go into a sitemap. Give them paths of their own."
_CANONICAL = "The canonical of {pages}{comma} is ignored: {detail}."
_PAST_THE_LIMIT = (
    "Googlebot reads only the first 2 MB of a page, so it misses {detail} of {pages}. "
    "Move inline scripts, styles and images to files, or split the page."
)


class Notices:
    def __init__(self) -> None:
        self._apps: dict[str, str] = {}  # For each first folder that has script shells, how all their paths begin.
        self._found: dict[tuple[str, str], tuple[int, str]] = {}  # By message and detail: how often, and where first.
        self._limit_warnings = 0

    def page(self, path: str, parsed: Parsed, *, is_rendered: bool) -> None:
        if parsed.canonical_fault:
            self._count(_CANONICAL, path, parsed.canonical_fault)
        if parsed.is_script_shell and not is_rendered:
            self._count(_SHELL, path)
            self._note_app(location(path))
        if parsed.has_fragment_routes:
            self._count(_FRAGMENT_ROUTES, path)
        if parsed.missed_by_googlebot:
            self._count(_PAST_THE_LIMIT, path, parsed.missed_by_googlebot)

    def _note_app(self, path: str) -> None:
        if len(self._apps) <= _MAX_APPS:
            known = self._apps.get(folder := path.split("/")[1], path)
            shared = os.path.commonprefix([known, path])  # noqa: RUF071
            self._apps[folder] = shared if shared in (known, path) else folder_of(shared)

    def _render_advice(self) -> str:
        if len(self._apps) > _MAX_APPS or "/" in self._apps.values():
            return "Add --render to crawl with a browser."
        flags = (f"--render-only {shlex.quote(readable(start) + '*')}" for start in sorted(self._apps.values()))
        return f"Add {' '.join(flags)} to load just such pages in a browser, or --render for all."

    def _count(self, message: str, path: str, detail: str = "") -> None:
        count, example = self._found.get((message, detail), (0, path))
        self._found[message, detail] = count + 1, example

    def limit(self, path: str, what: str) -> None:
        """Said at once, since such a page holds the crawl up."""
        self._limit_warnings += 1
        if self._limit_warnings <= _MAX_LIMIT_WARNINGS:
            log.warning("%s: %s.", readable(path), what)

    def report(self) -> None:
        for (message, detail), (count, example) in self._found.items():
            _warn(message, self._render_advice() if message is _SHELL else detail, count, readable(example))


def _warn(message: str, detail: str, count: int, example: str) -> None:
    pages, comma, and_others = example, "", " is"
    if count > 1:
        pages, comma, and_others = f"{count:,} pages, such as {example}", ",", f" and {count - 1:,} more pages are"
    log.warning("%s", message.format(example=example, pages=pages, comma=comma, and_others=and_others, detail=detail))


def warn_of_verdicts(judging: Judging) -> None:
    for detail, count, example in judging.ignored_canonicals():
        _warn(_CANONICAL, detail.removeprefix(IGNORED_CANONICAL), count, readable(example))
    for pattern in map(readable, judging.long_runs()):
        log.warning(
            "The site makes up a page for any address like %s, so the crawl stopped after %s of them. "
            "If there are more real ones, add --not-trap '%s'.",
            *(pattern, f"{LONGEST_RUN:,}", pattern),
        )
