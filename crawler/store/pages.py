"""What each URL held when it last answered 200, kept from run to run."""

import sys
from array import array
from collections.abc import Iterable

import msgspec

from crawler.page.facts import Details
from crawler.store.database import Database


class StoredPage(msgspec.Struct, gc=False):
    """A row of `pages`."""

    etag: str | None  # Empty if the server ignores its own ETags.
    last_modified: str | None
    links: bytes
    nofollow_links: bytes
    canonical: str | None
    noindex_from: int | None
    body_digest: int | None
    fingerprint: int
    gist: int | None
    phrases_digest: int | None
    is_dull: bool
    sounds_missing: bool
    changed_at: int  # When we first saw this fingerprint.
    header_date: int | None  # A Last-Modified that was not simply the time of the request.
    details: bytes


PAGE_COLUMNS = ", ".join(f"pages.{name}" for name in StoredPage.__struct_fields__)
_SAVE = f"REPLACE INTO pages VALUES (?{', ?' * len(StoredPage.__struct_fields__)})"
unpack_details = msgspec.msgpack.Decoder(Details).decode


def save_page(db: Database, url_id: int, page: StoredPage) -> None:
    db.execute(_SAVE, (url_id, *msgspec.structs.astuple(page)))


def pack(ids: Iterable[int]) -> bytes:
    return _little_endian(array("I", ids)).tobytes()


def unpack(links: bytes) -> "array[int]":
    return _little_endian(array("I", links))


def _little_endian(ids: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        ids.byteswap()
    return ids


def forget_unused(db: Database) -> None:
    """Drops what the latest crawl did not meet and no seed names, so that the state follows the site's size."""
    unused = "id NOT IN (SELECT id FROM visits) AND id NOT IN (SELECT id FROM seeds)"
    if not db.value(f"SELECT 1 FROM urls WHERE {unused}"):
        return
    db.execute(f"DELETE FROM pages WHERE {unused}")
    linked = bytearray(db.value("SELECT max(id) FROM urls") + 1)
    for links, nofollow_links in db.execute("SELECT links, nofollow_links FROM pages"):
        for url_id in unpack(links + nofollow_links):
            linked[url_id] = 1
    db.create_function("is_linked", 1, linked.__getitem__)
    db.execute(f"DELETE FROM urls WHERE {unused} AND NOT is_linked(id)")
