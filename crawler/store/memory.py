"""The learner's memory: what the crawl has met, looked up in the state."""

from array import array
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from crawler.learning.learner import Met
from crawler.learning.pages import Judgement, Standing
from crawler.page.outline import Outline
from crawler.store.database import Database
from crawler.store.frontier import Frontier
from crawler.store.pages import Pages, unpack_links
from crawler.store.urls import Seed, Urls
from crawler.urls.relations import plainness

# A page that could not be asked this time counts as it was, so that one bad night lists none of its copies.
COUNTS_AS_PAGE = "(outcome = 'ok' OR (is_failing OR outcome IS NULL) AND pages.id NOT NULL AND noindex_from IS NULL)"
_LISTABLE = f"({COUNTS_AS_PAGE} AND canonical IS NULL)"
_COMMON_TITLE_PAGES = 500
_MET = f"""
SELECT visits.id, urls.path, parents.path, links_away, hops, {_LISTABLE}, standing, originals.path, is_credited,
       seeds.kind IS {Seed.WANTED.value}
FROM visits JOIN urls USING (id) LEFT JOIN pages USING (id) LEFT JOIN seeds USING (id)
LEFT JOIN urls AS parents ON parents.id = parent LEFT JOIN urls AS originals ON originals.id = original
WHERE visits.id = ?
"""
_UNOUTLINED = f"""
FROM visits JOIN pages USING (id) JOIN urls USING (id)
WHERE {_LISTABLE} AND title_digest NOT NULL AND visits.id NOT IN (SELECT id FROM outlines)
"""


class StoredMemory:
    def __init__(self, db: Database, urls: Urls, pages: Pages, frontier: Frontier) -> None:
        self._db, self._urls, self._pages, self._frontier = db, urls, pages, frontier
        self._outline = lru_cache(maxsize=64)(pages.outline)  # A list is the base of many views in a row.
        db.create_function("plainness", 1, lambda path: "{:03}{:03}{:05}{}".format(*plainness(path)))

    def met(self, path: str) -> Met | None:
        row = self._db.execute(_MET, (self._urls.find(path),)).fetchone()
        return self._met(row) if row else None

    def _met(self, row: tuple[Any, ...]) -> Met:
        url_id, path, parent, depth, hops, is_listable, standing, original, is_credited, is_wanted = row
        return Met(
            path,
            parent,
            depth,
            is_on_real_page=self._frontier.has_real_link(url_id),
            is_redirected_to=hops > 0,
            is_wanted=bool(is_wanted),
            is_listable=bool(is_listable),
            judgement=Judgement(Standing(standing), original) if standing else None,
            is_credited=bool(is_credited),
        )

    def outline(self, path: str) -> Outline | None:
        url_id = self._urls.find(path)
        return self._outline(url_id) if url_id else None

    def save_outline(self, url_id: int, packed: bytes | None) -> None:
        if packed:
            self._pages.save_outline(url_id, packed)
        else:
            self._pages.forget_outline(url_id)
        self._outline.cache_clear()

    def set_judgement(self, path: str, judgement: Judgement) -> None:
        [url_id] = self._urls.ids([path])
        self._frontier.set_standing(url_id, judgement.standing, self._original_id(judgement))
        if judgement.standing.is_real:
            self._frontier.mark_real_links(unpack_links(self._db.value("SELECT links FROM pages WHERE id = ?", url_id)))

    def _original_id(self, judgement: Judgement) -> int | None:
        return self._urls.find(judgement.original) if judgement.original else None

    def set_credited(self, path: str) -> None:
        self._frontier.set_credited(*self._urls.ids([path]))

    def outlined(self) -> Iterator[tuple[Met, Outline]]:
        """The pages that the site has nothing against and that have an outline, the plainest first."""
        ids = self._db.column(
            f"""SELECT id FROM outlines CROSS JOIN visits USING (id) JOIN pages USING (id) JOIN urls USING (id)
                WHERE {_LISTABLE} ORDER BY plainness(path)"""
        )
        for url_id in array("I", ids):
            if outline := self._pages.outline(url_id):
                yield self._met(self._db.execute(_MET, (url_id,)).fetchone()), outline

    def lacks_outline(self, path: str) -> int | None:
        """The id of such a page, if it is one that the site has nothing against."""
        url_id: int | None = self._db.value(f"SELECT visits.id {_UNOUTLINED} AND visits.id = ?", self._urls.find(path))
        return url_id

    def namesakes_without_outline(self) -> "array[int]":
        """Pages with the title of another that has about as much text. Under a very common title, the same text."""
        alike = f"""SELECT id FROM (
                        SELECT id, text_chars, lag(text_chars) OVER kin AS less, lead(text_chars) OVER kin AS more
                        FROM pages JOIN (SELECT title_digest, count(*) AS uses FROM pages GROUP BY 1 HAVING uses > 1)
                        USING (title_digest) WINDOW kin AS (
                            PARTITION BY title_digest, iif(uses > {_COMMON_TITLE_PAGES}, text_digest, 0)
                            ORDER BY text_chars))
                    WHERE 1.1 * less + 500 > text_chars OR 1.1 * text_chars + 500 > more"""
        return array("I", self._db.column(f"SELECT visits.id {_UNOUTLINED} AND visits.id IN ({alike})"))

    def without_outline(self) -> Iterator[tuple[int, str, str | None]]:
        """The id, path and parent of each page that was taken on trust."""
        yield from self._db.execute(f"SELECT visits.id, path, (SELECT path FROM urls WHERE id = parent) {_UNOUTLINED}")
