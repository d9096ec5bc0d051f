"""The hreflang links of the draft's pages, kept for one run to see which are returned."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.store import Database


class HreflangLink(NamedTuple):
    code: str
    target: str  # A key, or a URL that is not the crawl's.
    url: str


class LinkingPage(NamedTuple):
    key: str
    loc: str
    language: str  # Of its <html lang>.


class CheckedLink(NamedTuple):
    code: str
    target: str
    url: str
    listed_as: str | None  # The target's loc, if it is in the draft.
    returned_as: tuple[str, ...]  # The codes by which the target links back.
    is_shared: bool  # The target is not the crawl's, and other pages link to it too.


class HreflangLinks:
    def __init__(self, db: Database) -> None:
        self._db = db
        db.run_script(
            """CREATE TEMP TABLE hreflang_pages (key PRIMARY KEY, loc, language) WITHOUT ROWID;
               CREATE TEMP TABLE hreflang_links (
                   page TEXT, code TEXT COLLATE NOCASE, target TEXT, url TEXT, PRIMARY KEY (page, code)
               ) WITHOUT ROWID;
               CREATE INDEX hreflang_targets ON hreflang_links (target, page)"""
        )

    def add(self, key: str, loc: str, language: str, links: Iterable[HreflangLink]) -> None:
        """Of the links with one code, the first counts."""
        self._db.execute("INSERT INTO hreflang_pages VALUES (?, ?, ?)", (key, loc, language))
        self._db.executemany("INSERT OR IGNORE INTO hreflang_links VALUES (?, ?, ?, ?)", ((key, *it) for it in links))

    def pages(self) -> Iterator[LinkingPage]:
        return map(LinkingPage._make, self._db.execute("SELECT key, loc, language FROM hreflang_pages"))

    def of(self, key: str) -> list[CheckedLink]:
        rows = self._db.execute(
            """SELECT code, target, url, (SELECT loc FROM draft WHERE key = it.target),
                      (SELECT group_concat(code) FROM hreflang_links INDEXED BY hreflang_targets
                       WHERE target = it.page AND page = it.target),
                      target NOT LIKE '/%'
                          AND EXISTS (SELECT 1 FROM hreflang_links WHERE target = it.target AND page != it.page)
               FROM hreflang_links AS it WHERE page = ?""",
            (key,),
        )
        return [
            CheckedLink(code, target, url, loc, tuple(back.split(",")) if back else (), bool(is_shared))
            for code, target, url, loc, back, is_shared in rows
        ]
