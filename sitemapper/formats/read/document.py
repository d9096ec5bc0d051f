"""One sitemap file: unpacked, and recognised by its content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import chain
from typing import IO

import webencodings

from crawler.errors import InputError
from crawler.urls.spelling import printable
from sitemapper.files import ScratchFile
from sitemapper.formats.read.streams import GZIP_ERRORS, gunzipped, whole_lines

MAX_SITEMAP_BYTES = 100 * 2**20  # After gunzip.
EARLIEST_YEAR = 1900  # Before it lie placeholders such as 0001-01-01, and the years of Hijri calendars.

_BLOCK_BYTES = 2**16
_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf-?16)([\w.-]+)""", re.IGNORECASE)
_ROOT = re.compile(r"(?>\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL | re.IGNORECASE)
_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body|title|meta|script|div|h1|p|a)[\s>]", re.IGNORECASE)
_LATE_ROOT = re.compile(r"<(?:urlset|sitemapindex|rss|feed)[\s>]")
_ENTITIES = re.compile(r"<!DOCTYPE[^>\[]*\[")
_URL_LINE = re.compile(r'(?:^|[\r\n])[^\S\r\n]*"?https?://', re.IGNORECASE)
_FORMATS = "Give a sitemap, an index, an RSS or Atom feed, or a list with one http(s) URL on each line."


class FileKind(StrEnum):
    """A format. For XML, the value is the name of its repeated element."""

    URLSET = "url"
    INDEX = "sitemap"
    RSS = "item"
    ATOM = "entry"
    TEXT = "text"


_KINDS = {
    "urlset": FileKind.URLSET,
    "sitemapindex": FileKind.INDEX,
    "rss": FileKind.RSS,
    "rdf": FileKind.RSS,
    "feed": FileKind.ATOM,
}


class ContentError(InputError):
    """A file's bytes arrived, but cannot be read as a sitemap."""

    def __init__(self, name: str, cause: str, remedy: str) -> None:
        super().__init__(printable(f"{name}: {cause}. {remedy}"))
        self.name, self.cause, self.remedy = name, cause, remedy


class WebPageError(ContentError):
    """The bytes are HTML, so their address may be a site's."""


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    kind: FileKind
    size: int  # After gunzip.
    intact: bool  # False if the gzip data broke off.
    encoding: str
    body: IO[bytes]

    def blocks(self) -> Iterator[bytes]:
        self.body.seek(0)
        return iter(partial(self.body.read, _BLOCK_BYTES), b"")

    def texts(self) -> Iterator[str]:
        """The blocks decoded, with U+FFFD for bytes that are not of the encoding."""
        return webencodings.iter_decode(self.blocks(), self.encoding)[0]

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, stripped, with their numbers."""
        lines = chain.from_iterable(block.split("\n") for block in whole_lines(self.texts()))
        return ((number, line) for number, line in enumerate(map(str.strip, lines), 1) if line)


@contextmanager
def open_document(stream: IO[bytes], name: str) -> Iterator[Document]:
    """Unpacks the whole file first, so that one past the limit is refused before any of it is parsed."""
    with ScratchFile() as body:
        intact = True
        try:
            unpacked = gunzipped(stream)
            while block := unpacked.read1(_BLOCK_BYTES):
                body.write(block)
                if body.tell() > MAX_SITEMAP_BYTES:
                    cause = f"larger than the {MAX_SITEMAP_BYTES >> 20} MB limit for reading a sitemap"
                    raise ContentError(name, cause, "Split it into files of at most 50 MB before compression.")
        except GZIP_ERRORS:
            intact = False
        size = body.tell()
        body.seek(0)
        head = body.read(_BLOCK_BYTES)
        if not intact and not size:
            raise ContentError(name, "the gzip data is damaged", "Compress or download the file again.")
        declared = _ENCODING.match(head)
        label = webencodings.lookup(declared[1].decode()) if declared else None
        text, encoding = webencodings.decode(head, label or "utf-8")
        yield Document(name, _kind(text, name), size, intact, encoding.name, body)


def is_markup(head: str) -> bool:
    """Also for XML under a server's notice, but not for a list in which a cell quotes some."""
    return head.lstrip().startswith("<") or bool(_LATE_ROOT.search(head.partition("://")[0]))


def _kind(head: str, name: str) -> FileKind:
    head = head.lstrip("\ufeff \t\r\n")
    root = _ROOT.match(head)
    if root and root[1].lower() in _KINDS:
        return _KINDS[root[1].lower()]
    if not head:
        raise ContentError(name, "the file is empty", _FORMATS)
    if is_markup(head) and (late := _LATE_ROOT.search(head)) and not _ENTITIES.search(head):
        above = " ".join(re.sub(r"<[^<>]*>", "", head[: late.start()]).split())
        raise (WebPageError if _HTML.search(head, 0, late.start()) else ContentError)(
            name, f"other text comes before the XML: {above[:200]!r}", "Stop the site, or its plugin, from printing it."
        )
    if _is_table(head):
        raise ContentError(name, "a table, not a sitemap", "`build`, --adopt, --seed and --urls read tables.")
    if not head.startswith("<") and _URL_LINE.search(head):
        return FileKind.TEXT
    if _ENTITIES.search(head):
        raise ContentError(name, "it has a DTD, and entities are never loaded", "Remove the DOCTYPE and its entities.")
    if _HTML.search(head):
        raise WebPageError(name, "an HTML page, not a sitemap", _FORMATS)
    found = f"its root element is <{root[1][:40]}>" if root else f"it starts with {head[:40]!r}"
    raise ContentError(name, f"not a sitemap: {found}", _FORMATS)


def _is_table(head: str) -> bool:
    """A comma may be part of a URL, but not of every URL and of a heading above them too."""
    heading, *rows = list(filter(None, head.splitlines()))[:20] or [""]
    if heading.startswith(("<", "#")) or _URL_LINE.match(heading) or not any("://" in row for row in rows):
        return False
    return any(all(separator in line for line in (heading, *rows)) for separator in ",;\t")
