"""A URL in the sitemap, and how it is stored as a row."""

from datetime import date, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from crawler.urls.spelling import identity, split_origin
from sitemapper.formats.entry import Entry
from sitemapper.formats.write.xml import w3c


class Listing(msgspec.Struct, frozen=True, gc=False):
    key: str  # The identity of its path, or its whole URL if it is on another origin than the site.
    entry: Entry
    size: int  # Of the entry's XML, in bytes.
    section: str = ""  # From a [[rule]]. The main section has no name.
    fingerprint: int | None = None  # The page's. None if the entry did not come from a crawl.
    stated: date | None = None  # The date that the page gave when it last had this fingerprint.
    original: Entry | None = None  # The entry before `transform` changed it.
    chunk: int | None = None

    @property
    def as_crawled(self) -> Entry:
        return self.original or self.entry


def key_of(loc: str) -> str:
    return identity(split_origin(loc)[1])


# `extras` is the entry less its loc and lastmod. sqlite3 binds None slowly, so a row is written with empty values,
# which SQL turns into NULL.
READ_COLUMNS = "key, loc, lastmod, extras, size, section, fingerprint, stated, original, chunk"
REMOVED_COLUMNS = "key, loc, lastmod, NULL, 0, '', fingerprint, stated, original, -1"  # In place of those.
WRITE_COLUMNS = "key, spelling, lastmod, extras, size, section, fingerprint, stated, original, chunk"
WRITE_VALUES = "?, nullif(?, ''), nullif(?, ''), nullif(?, ''), ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), ?"

_encode = msgspec.msgpack.Encoder().encode
_decode_extras = msgspec.msgpack.Decoder(Entry).decode
_decode_original = msgspec.msgpack.Decoder(tuple[str, str, Any]).decode


def as_row(listing: Listing, origin: str) -> tuple[object, ...]:
    """For WRITE_VALUES. The table supplies `origin` for a loc that is not stored."""
    key, entry, original = listing.key, listing.entry, listing.original
    return (
        key,
        "" if entry.loc == origin + key else entry.loc,
        *_lastmod_and_extras(entry),
        listing.size,
        listing.section,
        "" if listing.fingerprint is None else listing.fingerprint,
        w3c(listing.stated) if listing.stated else "",
        _encode((original.loc, *_lastmod_and_extras(original))) if original else "",
        listing.chunk or -1,
    )


def _lastmod_and_extras(entry: Entry) -> tuple[str, bytes | str]:
    has_extras = entry != Entry(entry.loc, entry.lastmod)
    extras = _encode(replace(entry, loc="", lastmod=None)) if has_extras else ""
    return w3c(entry.lastmod) if entry.lastmod else "", extras


def as_listing(row: tuple[Any, ...]) -> Listing:
    """From READ_COLUMNS."""
    key, loc, lastmod, extras, size, section, fingerprint, stated, original, chunk = row
    return Listing(
        key,
        unpacked(loc, lastmod, extras),
        size,
        section,
        fingerprint,
        read_date(stated) if stated else None,
        as_original(original) if original else None,
        chunk if chunk > 0 else None,
    )


def unpacked(loc: str, lastmod: str | None, extras: Any) -> Entry:
    when = read_date(lastmod) if lastmod else None
    return replace(_decode_extras(extras), loc=loc, lastmod=when) if extras else Entry(loc, when)


def as_original(stored: bytes) -> Entry:
    return unpacked(*_decode_original(stored))


def read_date(text: str) -> date:
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
