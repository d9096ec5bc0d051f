"""Whether each of a site's old addresses leads straight to a page that search engines may list."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from crawler.engine.crawl import Crawl, Seed
from crawler.errors import InputError
from crawler.fetch.tracing import MAX_HOSTS, Host, Tracer, Trail
from crawler.reasons import Reason
from crawler.result import CrawlResult, load_result
from crawler.settings import CrawlSettings
from crawler.store import Database
from crawler.threads import interruptible
from crawler.urls.scope import Scope
from crawler.urls.spelling import escape, identity, printable, readable, split_origin
from sitemapper.auditor.move_queries import UNCHECKED, OldAddressTable
from sitemapper.auditor.queries import Queries, UrlSource
from sitemapper.auditor.report import Arrivals, Caveat, Move
from sitemapper.auditor.successors import Successors
from sitemapper.formats.read.discovery import Download
from sitemapper.notes import Tally
from sitemapper.publish.moves import follow
from sitemapper.state.ledger import Ledger
from sitemapper.state.open import reading
from sitemapper.url_lists.addresses import read_listed_urls

_NO_ANSWER = (Reason.TIMEOUT, Reason.CONNECTION_ERROR, Reason.SERVER_ERROR)
_LOST = (*_NO_ANSWER, Reason.NOT_FOUND, Reason.SOFT_404, Reason.HTTP_ERROR, Reason.FORBIDDEN)
_UNINDEXABLE = (Reason.NOINDEX, Reason.ROBOTS, Reason.CANONICAL, Reason.OFF_SITE)
_COPIES = (Reason.CANONICAL, Reason.DUPLICATE)
_NEED_A_REDIRECT = ("lost", "loop", "to_home", "not_redirected")
_FRONT_PAGE = re.compile(r"/(?:(?:index|default|home)(?:\.\w+)?/?)?", re.IGNORECASE)


def problem_of(trail: Trail, *, is_on_site: bool, is_sent_home: bool) -> str | None:
    """The worst thing about a finished trail. `is_on_site` is of its end."""
    if trail.reason is Reason.REDIRECT_LOOP:
        return "loop"
    if is_sent_home:
        return "to_home"
    if trail.reason in _LOST:
        return "lost"
    if (trail.reason is Reason.OK and not is_on_site) or (trail.reason in _COPIES and not trail.hops):
        return "not_redirected"
    if trail.reason in _UNINDEXABLE:
        return "to_unindexable"
    if trail.status != 200 or trail.reason is Reason.BLOCKED:
        return UNCHECKED
    return "temporary" if trail.is_temporary else "chain" if trail.hops > 1 else None


class MoveCheck:
    """`read` and `trace` come before the crawl, and `judge` after it."""

    def __init__(self, db: Database, sources: Sequence[str]) -> None:
        self._db, self._sources, self._table = db, sources, OldAddressTable(db)
        self.caveats: list[Caveat] = []

    def read(self, scope: Scope, download_for: Callable[[str], Download]) -> None:
        """A sitemap is fetched from the address that was given, even while a copy is audited."""
        for source in self._sources:
            if _is_state(source):
                for url in interruptible(_pages_in(Path(source))):
                    self._table.add(url, None, source)
                continue
            on_gap = partial(self.caveats.append, Caveat("old_unread", ("moves",), detail=readable(source)))
            is_empty = True
            urls = read_listed_urls(source, scope.public_origin, download_for(source), on_gap)
            for url, clicks in interruptible(urls):
                self._table.add(escape(url), clicks, None)
                is_empty = False
            if is_empty:
                raise InputError(f"Found no old address in {readable(source)}. Give the old site's sitemap or state.")

    async def trace(self, crawl: Crawl, queries: Queries, settings: CrawlSettings) -> None:
        """Follows each address as far as the site, and has the crawl go on from there."""

        def note(url: str, trail: Trail) -> None:
            self._table.set_trail(url, trail)
            if trail.reason is None and (path := crawl.scope.path_of(trail.end)):
                crawl.add_seed(path, Seed.WANTED)
                queries.add_candidate(identity(path), UrlSource.MOVED_FROM)

        site = Host(crawl.fetcher, crawl.robots)
        async with Tracer(settings, crawl.scope, site, self._table.origins(MAX_HOSTS)) as tracer:
            await tracer.trace_all((old.url for old in self._table.all()), note)

    def judge(self, result: CrawlResult) -> tuple[int, Arrivals | None]:
        """Returns how many could be checked, and how those fared."""
        scope, table, home = result.scope, self._table, identity(result.start().path)
        causes, needs_successors = defaultdict[tuple[str, Reason | None], Tally[str]](Tally), False
        for old in interruptible(table.all()):
            trail = follow(result, old.trail)
            origin, path = split_origin(trail.end)
            is_on_site = origin in (scope.origin, scope.public_origin)
            original = result.why(path).target if trail.reason in _COPIES else None
            is_home = is_on_site and identity(original or path) == home
            was_home = old.key in (home, identity(scope.folder)) or _FRONT_PAGE.fullmatch(scope.params.clean(old.path))
            problem = problem_of(trail, is_on_site=is_on_site, is_sent_home=is_home and trail.hops > 0 and not was_home)
            table.set_trail(old.url, trail, problem)
            if problem == "not_redirected" and original and original.startswith("/") and (was_home or not is_home):
                table.suggest(old, scope.loc(original), "canonical" if trail.reason is Reason.CANONICAL else "content")
            needs_successors |= problem in _NEED_A_REDIRECT
            if problem == UNCHECKED or (trail.reason in _NO_ANSWER and not is_on_site):
                causes["old_unchecked" if problem == UNCHECKED else "old_host_down", trail.reason].add(old.url)
        self.caveats += (
            Caveat(code, ("moves",), it.count, it.example, reason) for (code, reason), it in causes.items()
        )
        if needs_successors:
            self._suggest(result)
        checked, safe, clicks, safe_clicks = table.totals()
        return checked, Arrivals(safe, clicks, safe_clicks) if self._sources else None

    def _suggest(self, result: CrawlResult) -> None:
        successors = Successors(self._db, result, self._table.all)
        for old in interruptible(self._table.all()):
            # A page of this site that fails today may be there tomorrow.
            may_return = old.trail.reason in _NO_ANSWER and result.scope.path_of(old.trail.end) is not None
            if old.problem in _NEED_A_REDIRECT and not old.suggestion and not may_return:
                url, evidence = successors.of(old) or ("", "")
                if url and url != old.trail.end:
                    self._table.suggest(old, url, evidence)

    def findings(self) -> Iterator[Move]:
        for old in self._table.faulty():
            end, hops, _, reason, status = old.trail
            target = end if hops and reason is not Reason.REDIRECT_LOOP else None
            facts = (str(reason), status, target, hops, old.clicks, old.suggestion, old.evidence)
            yield Move(old.url, old.problem or "", *facts)

    def mended(self, key: str) -> str | None:
        """The old address with this path, if it was checked and arrives safely."""
        addresses = self._table.with_key(key)
        return addresses[0].url if addresses and not any(old.problem for old in addresses) else None


def _is_state(source: str) -> bool:
    """A pipe is never one, and must not be read twice."""
    try:
        if not Path(source).is_file():
            return False
        with Path(source).open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except (OSError, ValueError):
        return False  # The reader of lists says what is wrong with it.


def _pages_in(state: Path) -> Iterator[str]:
    """What is published or lately was, so that a crawl since the launch hides nothing; else what a dry run found."""
    with reading(state) as db:
        ledger = Ledger(db)
        if not ledger.is_empty:
            yield from ledger.recent_urls()
        elif (result := load_result(db)) and next(result.pages(), None):
            yield from (result.scope.loc(page.path) for page in result.pages())
        else:
            raise InputError(f"The state {printable(str(state))} knows no page. Give one from a crawl of the old site.")
