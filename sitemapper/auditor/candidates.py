"""The URLs that something other than a link knows about, merged under the crawler's idea of identity."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from enum import IntFlag
from pathlib import Path

from crawler.engine.crawl import Crawl
from crawler.errors import InputError, SiteError
from crawler.store.frontier import Seed
from crawler.store.lifecycle import stored_scope
from crawler.threads import interruptible
from crawler.urls.scope import host_of, twins
from crawler.urls.spelling import readable
from sitemapper.auditor.sources.docroot import read_docroot
from sitemapper.auditor.sources.logs import read_log
from sitemapper.formats.read.reader import Download, read_entries
from sitemapper.settings import Settings
from sitemapper.state.opening import reading
from sitemapper.url_lists.addresses import read_urls

log = logging.getLogger(__name__)


class Source(IntFlag):
    SITEMAP = 1
    LOG = 2
    DOCROOT = 4
    URLS = 8
    HISTORY = 16


def source_names(sources: int) -> list[str]:
    return [name.lower() for name, source in Source.__members__.items() if sources & source]


class Candidates:
    """Fills the table `candidates`, and has the crawl fetch each of them."""

    def __init__(self, crawl: Crawl, download: Download) -> None:
        self._crawl, self._download = crawl, download
        self._db, self._scope = crawl.db, crawl.site.scope
        self.notes: list[str] = []
        self.is_sitemap_whole = True
        self._db.execute("CREATE TABLE candidates (id INTEGER PRIMARY KEY, sources INTEGER, hits INTEGER)")

    def gather(self, settings: Settings, states: Sequence[Path]) -> None:
        scope = self._scope
        hosts = {host_of(twin) for twin in twins(scope.origin) | twins(scope.public_origin)}
        for file in settings.log:
            self._add(Source.LOG, file, read_log(Path(file), scope.origin, hosts))
        for folder in settings.docroot:
            self._add(Source.DOCROOT, folder, _once(self._docroot(Path(folder))))
        for source in settings.urls:
            self._add(Source.URLS, source, _once(read_urls(source, scope.origin, self._download)))
        for source in settings.sitemap:
            self._add_sitemap(source)
        try:
            self._add_sitemap(scope.origin + scope.folder, is_discovery=True)
        except (SiteError, InputError) as error:
            if not settings.sitemap:
                self.notes.append(str(error))
        for state in states:
            try:
                self._add(Source.HISTORY, None, _once(_history(state)))
            except InputError as error:
                log.warning("%s", error)

    def _docroot(self, folder: Path) -> Iterator[str]:
        """An audit of /docs/ may be given the site's root, or the folder that /docs/ is served from."""
        scope = self._scope
        inner = folder / readable(scope.folder).strip("/")
        return read_docroot(inner if inner.is_dir() else folder, scope.origin + scope.folder)

    def _add_sitemap(self, source: str, *, is_discovery: bool = False) -> None:
        def unreadable(name: str) -> None:
            if self.is_sitemap_whole:
                self.notes.append(f"{readable(name)} could not be read whole, so no page is reported as missing.")
            self.is_sitemap_whole = False

        entries = read_entries(source, self._download, on_unreadable=unreadable)
        self._add(Source.SITEMAP, "the site's sitemap" if is_discovery else source, _once(e.loc for e in entries))

    def _add(self, source: Source, name: str | None, urls: Iterable[tuple[str, int]]) -> None:
        foreign, example, on_twin = 0, "", 0
        for url, hits in interruptible(urls):
            if (path := self._scope.locate(url)) is None:
                foreign, example = foreign + 1, example or url
            elif self._scope.contains(path):
                on_twin += source is Source.SITEMAP and not url.lower().startswith(self._scope.public_origin + "/")
                self._db.execute(
                    "INSERT INTO candidates VALUES (?1, ?2, ?3) "
                    "ON CONFLICT (id) DO UPDATE SET sources = sources | ?2, hits = hits + ?3",
                    (self._crawl.frontier.add_seed(path, Seed.WANTED), source.value, hits),
                )
        if on_twin and name:
            self.notes.append(
                f"{on_twin:,} of the URLs in {readable(name)} have another scheme or host than "
                f"{readable(self._scope.public_origin)}. They were checked there, and should be listed as that."
            )
        if foreign and name:
            self.notes.append(
                f"{foreign:,} of the URLs in {readable(name)}, such as {readable(example[:200])}, are on another site "
                "and were passed over. If that is this site's public address, give it as --public-url."
            )

    def counts(self) -> dict[str, int]:
        count = "SELECT count(*) FROM candidates WHERE sources & ?"
        return {source_names(source)[0]: n for source in Source if (n := self._db.value(count, source.value))}


def _once(urls: Iterable[str]) -> Iterator[tuple[str, int]]:
    return ((url, 0) for url in urls)


def _history(state: Path) -> Iterator[str]:
    with reading(state) as db:
        if db.value("SELECT 1 FROM sqlite_master WHERE name = 'published'"):
            yield from db.column("SELECT loc FROM published UNION ALL SELECT loc FROM removed")
            if scope := stored_scope(db):
                unpublished = "SELECT path FROM results WHERE reason = 'ok' AND key NOT IN (SELECT key FROM published)"
                yield from map(scope.loc, db.column(unpublished))
