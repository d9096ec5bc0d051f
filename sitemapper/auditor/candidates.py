"""Gathering the URLs that something other than a link knows, and having the crawl fetch each of them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from crawler.engine.crawl import Crawl, Seed
from crawler.errors import InputError, SiteError
from crawler.result import load_result
from crawler.threads import interruptible
from crawler.urls.patterns import Patterns
from crawler.urls.scope import host_of, twins
from crawler.urls.spelling import identity, readable, resolve
from sitemapper.auditor.queries import CandidateTable, UrlSource
from sitemapper.auditor.report import ORPHAN_KINDS, Caveat
from sitemapper.auditor.sources.docroot import read_docroot
from sitemapper.auditor.sources.logs import read_log
from sitemapper.formats.read.discovery import WEB_ADDRESS, Location
from sitemapper.formats.read.reader import Download, read_entries
from sitemapper.settings import Settings
from sitemapper.state.ledger import Ledger
from sitemapper.state.open import reading
from sitemapper.url_lists.addresses import read_listed_urls

log = logging.getLogger(__name__)


class Gathered(NamedTuple):
    """What the sources came to. Their URLs are in the table of candidates."""

    counts: dict[str, int]  # By the source's name.
    sitemaps: list[str]
    is_sitemap_whole: bool
    has_log: bool
    has_clicks: bool
    caveats: list[Caveat]


def source_names(sources: int) -> list[str]:
    return [name.lower() for name, source in UrlSource.__members__.items() if sources & source]


class Gatherer:
    def __init__(self, crawl: Crawl, table: CandidateTable, download: Download) -> None:
        self._crawl, self._scope, self._table, self._download = crawl, crawl.scope, table, download
        self._sitemaps: list[str] = []
        self._unreadable: list[str] = []
        self._caveats: list[Caveat] = []

    def gather(self, settings: Settings, states: Sequence[Path], former_orphans: Iterable[str]) -> Gathered:
        """`former_orphans` are paths from the baseline. Unless they are asked for again, none can be called fixed."""
        scope = self._scope
        for folder in settings.docroot or ([str(settings.folder)] if settings.folder else []):
            self._add_urls(UrlSource.DOCROOT, folder, _without_clicks(self._docroot(Path(folder))))
        for source in settings.urls:
            urls = read_listed_urls(source, scope.origin, self._download, partial(self._note_gap, source))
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
        counts = {source_names(source)[0]: count for source in UrlSource if (count := self._table.count(source))}
        has_log, has_clicks = self._table.has_requests(), self._table.has_clicks()
        # A sitemap that is given may also be the one that robots.txt names.
        sitemaps, caveats = [*dict.fromkeys(self._sitemaps)], [*dict.fromkeys(self._caveats)]
        return Gathered(counts, sitemaps, not self._unreadable, has_log, has_clicks, caveats)

    def _docroot(self, folder: Path) -> Iterator[str]:
        """An audit of /docs/ may be given the site's root, or the folder that /docs/ is served from."""
        scope = self._scope
        inner = folder / readable(scope.folder).strip("/")
        return read_docroot(
            inner if inner.is_dir() else folder, scope.origin + scope.folder, partial(self._note_gap, folder)
        )

    def _note_gap(self, source: Path | str) -> None:
        self._caveats.append(
            Caveat("source_unread", (*ORPHAN_KINDS, "gone", "unindexable"), detail=readable(str(source)))
        )

    def _add_sitemaps(self, given: Sequence[str]) -> None:
        for source in given:
            self._add_sitemap(source)
        try:
            self._add_sitemap(self._scope.origin + self._scope.folder)
        except (SiteError, InputError) as error:
            if not given:
                self._caveats.append(Caveat("no_sitemap", detail=str(error)))
        if unreadable := self._unreadable:
            affects = (*ORPHAN_KINDS, "stale", "failing", "doubts")
            self._caveats.append(Caveat("sitemap_unreadable", affects, len(unreadable), unreadable[0]))

    def _add_sitemap(self, source: str) -> None:
        def on_file(file: Location) -> None:
            if file.depth == 0:
                self._sitemaps.append(self._scope.publicly(file.name))

        entries = read_entries(source, self._download, on_unreadable=self._unreadable.append, on_file=on_file)
        self._add_urls(UrlSource.SITEMAP, source, _without_clicks(self._absolute(entry.loc for entry in entries)))

    def _absolute(self, locs: Iterable[str]) -> Iterator[str]:
        """A loc with no scheme means this site's page, though search engines drop it."""
        home, count, example = self._scope.loc(self._scope.folder), 0, ""
        hosts = {twin.partition("://")[2] for twin in twins(self._scope.public_origin)}
        for loc in locs:
            if not WEB_ADDRESS.match(loc) and (url := resolve("//" * (loc.partition("/")[0] in hosts) + loc, home)):
                count, example, loc = count + 1, example or loc, url
            yield loc
        if count:
            self._caveats.append(Caveat("relative_entries", count=count, detail=readable(example[:200])))

    def _add_log(self, file: Path, always_listed: Patterns) -> None:
        scope = self._scope
        hosts = {host_of(twin) for twin in twins(scope.origin) | twins(scope.public_origin)}
        for url, traffic in interruptible(read_log(file, scope.origin, hosts, partial(self._note_gap, file))):
            if (path := scope.locate(url)) and scope.contains(path):
                if traffic.is_worth_asking(path):
                    if traffic.is_safe_to_repeat(path) or always_listed.match(path):
                        self._add(path, UrlSource.LOG)
                    else:
                        self._table.hold_back(identity(path))
                self._table.add_traffic(identity(path), traffic)

    def _add_urls(self, source: UrlSource, name: str | None, urls: Iterable[tuple[str, int | None]]) -> None:
        public_origin = self._scope.public_origin
        foreign, example, on_twin = 0, "", 0
        for url, clicks in interruptible(urls):
            if (path := self._scope.locate(url)) is None:
                foreign, example = foreign + 1, example or url
            elif self._add(path, source, clicks):
                on_twin += source is UrlSource.SITEMAP and not url.lower().startswith(public_origin + "/")
        if on_twin:
            self._caveats.append(Caveat("other_origin", count=on_twin, url=public_origin))
        if foreign and name:
            code = "foreign_entries" if source is UrlSource.SITEMAP else "foreign_urls"
            self._caveats.append(Caveat(code, count=foreign, url=example[:200], detail=readable(name)))

    def _add(self, path: str, source: UrlSource, clicks: int | None = None) -> bool:
        """False for a path outside the audited folder."""
        if is_inside := self._scope.contains(path):
            self._crawl.add_seed(path, Seed.WANTED)
            self._table.add(identity(path), source, clicks)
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
