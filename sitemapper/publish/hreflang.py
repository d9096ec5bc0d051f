"""The language versions of each page: those of its hreflang links that are returned."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from crawler.reasons import Reason
from crawler.result import CrawlResult
from crawler.store import Database
from crawler.threads import interruptible
from crawler.urls.spelling import identity
from sitemapper.formats.languages import hreflang
from sitemapper.notes import Notes

Alternates = tuple[tuple[str, str], ...]

_DEFAULT = "x-default"
# A target is a key, or a URL that is not the crawl's.
_TABLES = """
CREATE TEMP TABLE hreflang_pages (key PRIMARY KEY, loc, language) WITHOUT ROWID;
CREATE TEMP TABLE hreflang_links (
    page TEXT, code TEXT COLLATE NOCASE, target TEXT, url TEXT, PRIMARY KEY (page, code)
) WITHOUT ROWID;
CREATE INDEX hreflang_targets ON hreflang_links (target, page)"""
_LINKS = """
SELECT code, target, url, (SELECT loc FROM draft WHERE key = it.target) AS listed_as,
       (SELECT group_concat(code) FROM hreflang_links INDEXED BY hreflang_targets
        WHERE target = it.page AND page = it.target) AS returned_as,
       target NOT LIKE '/%'
           AND EXISTS (SELECT 1 FROM hreflang_links WHERE target = it.target AND page != it.page) AS is_shared
FROM hreflang_links AS it WHERE page = ?"""


class LanguageVersions:
    """`add` the links of every page; once the draft has every URL, read `sets`."""

    def __init__(self, db: Database, result: CrawlResult, notes: Notes) -> None:
        self._db, self._result, self._notes = db, result, notes
        self._target = lru_cache(maxsize=4096)(self._find_target)  # Every version of a page names the same URLs.
        db.run_script(_TABLES)

    def add(self, key: str, loc: str, language: str, alternates: Iterable[tuple[str, str]]) -> None:
        """`language` is that of <html lang>. Of the links with one code, the first counts."""
        links = []
        for spelling, url in alternates:
            if code := hreflang(spelling):
                links.append((key, code, *self._target(url)))
            else:
                self._notes.add("An hreflang code that Google does not take is left out", loc)
        self._db.execute("INSERT INTO hreflang_pages VALUES (?, ?, ?)", (key, loc, language))
        self._db.executemany("INSERT OR IGNORE INTO hreflang_links VALUES (?, ?, ?, ?)", links)

    def _find_target(self, url: str) -> tuple[str, str]:
        scope = self._result.scope
        path = scope.path_of(url)
        if path is not None and scope.contains(path):
            return identity(path), scope.loc(path)
        return scope.publicly(url), scope.publicly(url)

    def sets(self) -> Iterator[tuple[str, Alternates]]:
        """Each key that has other versions, with all its versions."""
        for key, loc, language in interruptible(self._db.execute("SELECT * FROM hreflang_pages")):
            if alternates := self._set_of(key, loc, language):
                yield key, alternates

    def _set_of(self, key: str, loc: str, language: str) -> Alternates:
        links = self._db.execute(_LINKS, (key,)).fetchall()
        own_codes = [code for code, target, *_ in links if target == key]
        versions, fallback, called = [], [], []
        for code, target, url, listed_as, returned_as, is_shared in links:
            if target == key:
                continue
            if not target.startswith("/"):
                # We cannot see whether another site links back. A theme that points every page at that site's home
                # page gives itself away, though: many pages name one URL, and they do not name themselves.
                if own_codes or not is_shared:
                    versions.append((code, url))
            elif listed_as and returned_as:
                versions.append((code, listed_as))
                called += returned_as.split(",")
            elif listed_as:
                self._notes.add("An hreflang link is not returned, so it is left out", loc)
            elif code == _DEFAULT and self._result.why(target).reason is Reason.REDIRECT:
                fallback.append((code, url))  # It was made for a home page that redirects by language.
        if not versions:
            return ()
        if not set(own_codes) - {_DEFAULT}:
            # Each version must list itself. What the others call it is better evidence than <html lang>.
            taken = {code.lower() for code, _ in versions} | {_DEFAULT}
            own_codes += [code for code in [*called, hreflang(language)] if code and code.lower() not in taken][:1]
        own = [(code, loc) for code in own_codes]
        return tuple(sorted([*own, *versions, *fallback], key=lambda pair: pair[0].lower()))
