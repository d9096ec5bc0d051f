"""What each URL held when it last answered 200, kept from run to run."""

import sys
from array import array
from collections.abc import Iterable, Iterator

import msgspec

from crawler.page.facts import Details
from crawler.page.outline import Outline, unpack_outline
from crawler.store.database import Database
from crawler.store.urls import UNUSED


class StoredPage(msgspec.Struct, gc=False):
    """A row of `pages`. The digests of its text are None for a document, and for a page from format 1."""

    etag: str | None
    last_modified: str | None
    read_at: int | None  # When it was last fetched in full, if it has validators.
    answer_digest: int | None  # Of a whole answer and the headers that we read. The same one needs no parse.
    links: bytes
    nofollow_links: bytes
    canonical: str | None
    noindex_from: int | None
    body_digest: int | None
    title_digest: int | None
    text_digest: int | None
    text_chars: int | None
    sounds_missing: bool
    header_date: int | None  # A Last-Modified that was not simply the time of the request.
    details: bytes

    @property
    def link_count(self) -> int:
        return len(unpack_links(self.links + self.nofollow_links))


PAGE_COLUMNS = ", ".join(f"pages.{name}" for name in StoredPage.__struct_fields__)
_SAVE = f"REPLACE INTO pages VALUES (?{', ?' * len(StoredPage.__struct_fields__)})"
unpack_details = msgspec.msgpack.Decoder(Details).decode


def pack_links(ids: Iterable[int]) -> bytes:
    return _little_endian(array("I", ids)).tobytes()


def unpack_links(links: bytes) -> "array[int]":
    return _little_endian(array("I", links))


def _little_endian(ids: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        ids.byteswap()
    return ids


class Pages:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, url_id: int, page: StoredPage) -> None:
        self._db.execute(_SAVE, (url_id, *msgspec.structs.astuple(page)))

    def forget(self, url_id: int) -> None:
        self._db.execute("DELETE FROM pages WHERE id = ?", (url_id,))
        self.forget_outline(url_id)

    def forget_readings(self) -> None:
        """Every page is to be fetched in full and parsed again."""
        self._db.execute("UPDATE pages SET etag = NULL, last_modified = NULL, read_at = NULL, answer_digest = NULL")
        self._db.execute("DELETE FROM outlines")

    def forget_unused(self) -> None:
        for table in ("pages", "outlines"):
            self._db.execute(f"DELETE FROM {table} WHERE {UNUSED}")

    def all_links(self, *, but_from: int | None = None) -> Iterator[int]:
        for links, nofollow_links in self._db.execute(
            "SELECT links, nofollow_links FROM pages WHERE id IS NOT ?", (but_from,)
        ):
            yield from unpack_links(links + nofollow_links)

    def outline(self, url_id: int) -> Outline | None:
        packed = self._db.value("SELECT outline FROM outlines WHERE id = ?", url_id)
        return unpack_outline(packed) if packed else None

    def count_outlines(self) -> int:
        return int(self._db.value("SELECT count(*) FROM outlines"))

    def save_outline(self, url_id: int, packed: bytes) -> None:
        self._db.execute("REPLACE INTO outlines VALUES (?, ?)", (url_id, packed))

    def forget_outline(self, url_id: int) -> None:
        self._db.execute("DELETE FROM outlines WHERE id = ?", (url_id,))

    def find_theme_images(self, shares: Iterable[tuple[str, float]], least: float) -> None:
        """Each share is an image's address and what one page's use of it counts. A theme's add up to `least`."""
        db = self._db
        db.execute("CREATE TEMP TABLE IF NOT EXISTS image_uses (address TEXT, share REAL)")
        db.executemany("INSERT INTO image_uses VALUES (?, ?)", shares)
        db.execute("DELETE FROM theme_images")
        db.execute(
            "INSERT INTO theme_images SELECT address FROM image_uses GROUP BY 1 HAVING sum(share) >= ?", (least,)
        )
        db.execute("DELETE FROM image_uses")
