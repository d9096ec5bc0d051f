"""Gathering the URLs that something other than the site's links knows, and having the crawl fetch each of them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from crawler.engine.crawl import Crawl, Seed, open_crawl
from crawler.errors import InputError, SiteError
from crawler.reasons import FAILURES, Reason
from crawler.result import CrawlResult, UrlResult, load_result
from crawler.store import Database, connect
from crawler.stored_html import StoredHtml
from crawler.threads import in_thread, interruptible
from crawler.urls.patterns import Patterns
from crawler.urls.scope import host_of, twins, typed_url
from crawler.urls.spelling import identity, readable, resolve
from sitemapper.auditor.queries import Queries, UrlSource
from sitemapper.auditor.report import ORPHAN_KINDS, Caveat
from sitemapper.auditor.sources.docroot import read_docroot
from sitemapper.auditor.sources.logs import read_log
from sitemapper.formats.read.discovery import WEB_ADDRESS, Download, Location
from sitemapper.formats.read.reader import read_entries
from sitemapper.notes import Tally
from sitemapper.settings import Settings
from sitemapper.state.ledger import Ledger
from sitemapper.state.open import reading
from sitemapper.url_lists.addresses import read_listed_urls

_UNREAD = FAILURES - {Reason.FORBIDDEN} | {Reason.NOT_REACHED}

log = logging.getLogger(__name__)


class Gatherer:
    def __init__(self, crawl: Crawl, queries: Queries, download: Download) -> None:
        self._crawl, self._scope, self._queries, self._download = crawl, crawl.scope, queries, download
        self.sitemaps: list[str] = []
        self.caveats: list[Caveat] = []
        self._unreadable, self._other_hosts = Tally[str](), list[Caveat]()

    async def add_links_from(self, address: str, settings: Settings) -> None:
        """Crawls another host of the owner's, only for its links into the audited site."""
        url, scope = typed_url(address, "--linked-from"), self._scope
        with closing(connect(None)) as db:
            try:
                async with open_crawl(settings.for_other_host(url), db) as other:
                    if (path := scope.path_of(other.scope.loc(other.scope.folder))) and scope.contains(path):
                        raise InputError(
                            f"--linked-from {readable(url)} is the audited site itself. Name another host."
                        )
                    result = await other.run()
            except SiteError as error:
                raise SiteError(
                    f"--linked-from: {error} The site's credentials and exceptions do not apply there."
                ) from None
            await in_thread(self._add_links, db, result)

    def _add_links(self, db: Database, other: CrawlResult) -> None:
        html, unread = StoredHtml(db, other.scope.origin, self._scope), Tally[UrlResult]()
        for page in interruptible(other.urls()):
            if page.reason in _UNREAD:
                unread.add(page)
            elif page.reason not in (Reason.DUPLICATE, Reason.SOFT_404):
                for path, text in html.links(identity(page.path)):
                    if self._scope.contains(path):
                        self._queries.add_link(
                            self._crawl.add_seed(path, Seed.WANTED), other.scope.loc(page.path), text
                        )
        if unread:
            url, reason = other.scope.loc(unread.example.path), unread.example.reason
            self._other_hosts.append(Caveat("other_host_unread", (*ORPHAN_KINDS, "broken"), unread.count, url, reason))

    def gather(self, settings: Settings, states: Sequence[Path], former_orphans: Iterable[str]) -> None:
        """`former_orphans` are paths from the baseline. Unless they are asked for again, none can be called fixed."""
        for folder in settings.docroot or ([str(settings.folder)] if settings.folder else []):
            self._add_docroot(folder)
        for source in settings.urls:
            urls = read_listed_urls(source, self._scope.origin, self._download, partial(self._note_gap, source))
            self._add_urls(UrlSource.URLS, source, urls)
        self._add_sitemaps(settings.sitemap)
        for state in states:
            try:
                self._add_urls(UrlSource.HISTORY, None, _without_clicks(_history(state)))
            except InputError as error:
                log.warning("%s", error)
                self._note_gap(state)
        for path in former_orphans:
            self._add(path, UrlSource.BASELINE)
        for file in settings.log:  # Last, since a single 404 counts only for a URL that another source knows.
            self._add_log(Path(file), Patterns(settings.always_list))
        # A sitemap that is given may also be the one that robots.txt names.
        self.sitemaps, self.caveats = (
            [*dict.fromkeys(self.sitemaps)],
            [*dict.fromkeys(self.caveats), *self._other_hosts],
        )

    def _add_docroot(self, name: str) -> None:
        """An audit of /docs/ may be given the site's root, or the folder that /docs/ is served from."""
        scope, root = self._scope, Path(name)
        inner = root / readable(scope.folder).strip("/")
        urls = read_docroot(
            inner if inner.is_dir() else root, scope.origin + scope.folder, partial(self._note_gap, root)
        )
        self._add_urls(UrlSource.DOCROOT, name, _without_clicks(urls))

    def _note_gap(self, source: Path | str) -> None:
        affects = (*ORPHAN_KINDS, "gone", "unindexable")
        self.caveats.append(Caveat("source_unread", affects, detail=readable(str(source))))

    def _add_sitemaps(self, given: Sequence[str]) -> None:
        for source in given:
            self._add_sitemap(source)
        try:
            self._add_sitemap(self._scope.origin + self._scope.folder)
        except (SiteError, InputError) as error:
            if not given:
                self.caveats.append(Caveat("no_sitemap", detail=str(error)))
        if unreadable := self._unreadable:
            affects = (*ORPHAN_KINDS, "stale", "failing", "doubts")
            self.caveats.append(Caveat("sitemap_unreadable", affects, unreadable.count, unreadable.example))

    def _add_sitemap(self, source: str) -> None:
        def on_file(file: Location) -> None:
            if file.depth == 0:
                self.sitemaps.append(self._scope.publicly(file.name))

        entries = read_entries(source, self._download, on_unreadable=self._unreadable.add, on_file=on_file)
        self._add_urls(UrlSource.SITEMAP, source, _without_clicks(self._absolute(entry.loc for entry in entries)))

    def _absolute(self, locs: Iterable[str]) -> Iterator[str]:
        """A loc with no scheme means this site's page, though search engines drop it."""
        home, relative = self._scope.loc(self._scope.folder), Tally[str]()
        hosts = {twin.partition("://")[2] for twin in twins(self._scope.public_origin)}
        for loc in locs:
            if not WEB_ADDRESS.match(loc) and (url := resolve("//" * (loc.partition("/")[0] in hosts) + loc, home)):
                relative.add(loc[:200])
                loc = url
            yield loc
        if relative:
            self.caveats.append(Caveat("relative_entries", count=relative.count, detail=readable(relative.example)))

    def _add_log(self, file: Path, always_listed: Patterns) -> None:
        scope = self._scope
        hosts = {host_of(twin) for twin in twins(scope.origin) | twins(scope.public_origin)}
        for url, traffic in interruptible(read_log(file, scope.origin, hosts, partial(self._note_gap, file))):
            if (path := scope.locate(url)) and scope.contains(path):
                if traffic.is_worth_asking(path):
                    if traffic.is_safe_to_repeat(path) or always_listed.match(path):
                        self._add(path, UrlSource.LOG)
                    else:
                        self._queries.add_candidate(identity(path), UrlSource.NONE)
                self._queries.add_traffic(identity(path), traffic)

    def _add_urls(self, source: UrlSource, name: str | None, urls: Iterable[tuple[str, int | None]]) -> None:
        public_origin, foreign, on_twin = self._scope.public_origin, Tally[str](), 0
        for url, clicks in interruptible(urls):
            if (path := self._scope.locate(url)) is None:
                foreign.add(url[:200])
            elif self._add(path, source, clicks):
                on_twin += source is UrlSource.SITEMAP and not url.lower().startswith(public_origin + "/")
        if on_twin:
            self.caveats.append(Caveat("other_origin", count=on_twin, url=public_origin))
        if foreign and name:
            code = "foreign_entries" if source is UrlSource.SITEMAP else "foreign_urls"
            self.caveats.append(Caveat(code, count=foreign.count, url=foreign.example, detail=readable(name)))

    def _add(self, path: str, source: UrlSource, clicks: int | None = None) -> bool:
        """False for a path outside the audited folder."""
        if is_inside := self._scope.contains(path):
            self._crawl.add_seed(path, Seed.WANTED)
            self._queries.add_candidate(identity(path), source, clicks)
        return is_inside


def _without_clicks(urls: Iterable[str]) -> Iterator[tuple[str, None]]:
    return ((url, None) for url in urls)


def _history(state: Path) -> Iterator[str]:
    """What was ever published, and the pages that a dry run or a refused crawl has found since."""
    with reading(state) as db:
        ledger = Ledger(db)
        yield from (loc for _, loc in ledger.known_urls())
        if result := load_result(db):
            yield from (result.scope.loc(page.path) for page in result.pages() if not ledger.published(page.key))
