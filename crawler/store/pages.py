"""What each URL held when it last answered 200, kept from run to run."""

import sys
from array import array
from collections.abc import Iterable, Iterator

import msgspec

from crawler.page.facts import Details
from crawler.store.database import Database
from crawler.store.urls import UNUSED


class StoredPage(msgspec.Struct, gc=False):
    """A row of `pages`. The digests of its text are None for a document, and for a page from format 1."""

    etag: str | None = None
    last_modified: str | None = None
    read_at: int | None = None  # When it was last fetched in full, if it has validators.
    header_date: int | None = None  # A Last-Modified that was not simply the time of the request.
    answer_digest: int | None = None  # Of a whole answer and the headers that we read. The same one needs no parse.
    links: bytes = b""
    nofollow_links: bytes = b""
    canonical: str | None = None
    noindex_from: int | None = None
    body_digest: int | None = None
    title_digest: int | None = None  # A document has in its place a digest that its copies share.
    text_digest: int | None = None
    text_chars: int | None = None
    sounds_missing: bool = False
    asks_for_password: bool = False
    details: bytes = b""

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

    def save(self, url_id: int, page: StoredPage | None) -> None:
        """None if the URL no longer holds a page."""
        if page:
            self._db.execute(_SAVE, (url_id, *msgspec.structs.astuple(page)))
        else:
            self._db.execute("DELETE FROM pages WHERE id = ?", (url_id,))

    def body_digest(self, key: str) -> object:
        return self._db.value("SELECT body_digest FROM urls JOIN pages USING (id) WHERE key = ?", key)

    def forget_readings(self) -> None:
        """Every page is to be fetched in full and parsed again."""
        self._db.execute("UPDATE pages SET etag = NULL, last_modified = NULL, read_at = NULL, answer_digest = NULL")

    def forget_unused(self) -> None:
        self._db.execute(f"DELETE FROM pages WHERE {UNUSED}")

    def all_links(self) -> Iterator[int]:
        for links, nofollow_links in self._db.execute("SELECT links, nofollow_links FROM pages"):
            yield from unpack_links(links + nofollow_links)
