"""Read the entries of a sitemap, an index, a list, a feed or a whole site, in order and in flat memory."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any, BinaryIO, TypeVar

from msgspec import Struct

from crawler.errors import InputError
from crawler.page.dates import as_moment, date_readings
from crawler.urls.spelling import printable, resolve
from sitemapper.formats.entry import CHANGEFREQS, Entry, News, Video
from sitemapper.formats.read.discovery import Download, Location, SkippedFile, sitemap_files
from sitemapper.formats.read.document import EARLIEST_YEAR, ContentError, Document, FileKind, open_document
from sitemapper.formats.read.records import BrokenXmlError, Element, feed_videos, records

MAX_WARNINGS = 10  # Of each sort: those that cost URLs, and those that cost a detail.

_LISTED_URL = re.compile(r"(?i:https?)://[^\t]{1,60000}")
_T = TypeVar("_T")

log = logging.getLogger(__name__)


class ChildSitemap(Struct, frozen=True):
    """A file that an index names."""

    loc: str
    lastmod: date | None = None


def read_entries(
    source: str,
    download: Download,
    *,
    on_unreadable: Callable[[str], None] | None = None,
    on_file: Callable[[Location], None] | None = None,
) -> Iterator[Entry]:
    """The entries behind a path, `-` (standard input), or the URL of a sitemap, a site or its robots.txt.

    What cannot be read is logged, and `on_unreadable` gets the name of each file that URLs may have been lost from.
    `on_file` gets the location of each file that is opened.
    Raises InputError or SiteError if `source` itself cannot be read.
    """
    reader = _Reader(on_unreadable)
    for found in sitemap_files(source, download):
        if isinstance(found, SkippedFile):
            reader.warn(found.name, f"{found.named_in}: skipped a sitemap. {found.cause}", lost=not found.repeat)
            continue
        if on_file:
            on_file(found.location)
        if found.document.kind is FileKind.INDEX:
            found.children.extend((child.loc, None) for child in reader.entries(found.document))
        else:
            yield from reader.entries(found.document)
    reader.sum_up()


def read_whole(source: str, download: Download) -> Iterator[Entry]:
    """All that `read_entries` can read. Then it raises InputError if that was only a part."""
    unreadable: list[str] = []
    yield from read_entries(source, download, on_unreadable=unreadable.append)
    if unreadable:
        more = f" and {len(unreadable) - 1:,} more" if len(unreadable) > 1 else ""
        raise InputError(
            f"URLs may be missing, since {printable(unreadable[0])}{more} could not be read in full. "
            "`sitemapper validate` says what to mend."
        )


def read_file(
    stream: BinaryIO, name: str, *, on_unreadable: Callable[[str], None] | None = None
) -> Iterator[Entry | ChildSitemap]:
    """The entries of one file, or the children of an index, which are not followed."""
    reader = _Reader(on_unreadable)
    with open_document(stream, name) as document:
        for entry in reader.entries(document):
            yield ChildSitemap(entry.loc, entry.lastmod) if document.kind is FileKind.INDEX else entry
    reader.sum_up()


class _Reader:
    """Reads one file after another, leniently: what is readable comes out, and the rest is reported."""

    def __init__(self, on_unreadable: Callable[[str], None] | None) -> None:
        self._on_unreadable = on_unreadable
        self._unreadable: set[str] = set()
        self._counts = {True: 0, False: 0}
        self._name = ""

    def entries(self, document: Document) -> Iterator[Entry]:
        self._name = document.name
        if not document.intact:
            self._report(None, "the gzip data is damaged or cut short, so the end may be missing", lost=True)
        return self._listed(document) if document.kind is FileKind.TEXT else self._marked_up(document)

    def warn(self, name: str, message: str, *, lost: bool) -> None:
        self._counts[lost] += 1
        if self._counts[lost] <= MAX_WARNINGS:
            log.warning("%s", printable(message))
        if lost and self._on_unreadable and name not in self._unreadable:
            self._unreadable.add(name)
            self._on_unreadable(name)

    def sum_up(self) -> None:
        if unsaid := sum(max(0, count - MAX_WARNINGS) for count in self._counts.values()):
            log.warning("%s more problems are not shown. `sitemapper validate` lists them by file.", f"{unsaid:,}")

    def _report(self, line: int | None, problem: str, *, lost: bool) -> None:
        self.warn(self._name, f"{self._name}{f', line {line}' if line else ''}: {problem}.", lost=lost)

    def _listed(self, document: Document) -> Iterator[Entry]:
        lines: Iterable[tuple[int, str]] = document.lines()
        if not document.intact:
            lines = (line for line, _ in pairwise(lines))  # The last may be half a URL.
        for number, line in lines:
            if line[0] == '"' == line[-1]:  # As a spreadsheet saves a URL with a comma.
                line = line[1:-1]
            if "\ufffd" in line:
                self._report(number, "skipped a line that is not UTF-8; save the file as UTF-8", lost=True)
            elif _LISTED_URL.fullmatch(line):
                yield Entry(line)
            elif not line.startswith("#"):
                self._report(number, f"skipped {line[:80]!r}, which is not one http(s) URL", lost="/" in line)

    def _marked_up(self, document: Document) -> Iterator[Entry]:
        convert = self._feed_item if document.kind in (FileKind.RSS, FileKind.ATOM) else self._url
        try:
            for record in records(document, lenient=True):
                entry = convert(record)
                if entry.loc and "\ufffd" not in entry.loc:
                    yield entry
                else:
                    lack = "is not in the file's encoding" if entry.loc else "is missing or broken"
                    self._report(record.sourceline, f"skipped an entry whose URL {lack}", lost=True)
        except ContentError as error:
            self._report(None, f"{error.cause}, so the rest was not read", lost=True)
        except BrokenXmlError as error:
            line, cause = error.args
            self._report(line, f"the XML is broken or cut short ({cause}), so entries may be missing", lost=True)

    def _url(self, record: Element) -> Entry:
        if len(record) == 1 and _local(record[0].tag) == "loc":
            return Entry(_loc(record[0]))
        fields: dict[str, Any] = {}
        images, videos, alternates = [], [], []
        for part in record:
            name = _local(part.tag)
            if name == "loc":
                fields.setdefault("loc", _loc(part))
            elif name in _OPTIONAL:
                fields[name] = self._value(part, _OPTIONAL[name])
            elif name == "image":
                images += [_text(inner) for inner in part if _local(inner.tag) == "loc" and _text(inner)]
            elif name == "video":
                videos.append(self._video(_parts(part)))
            elif name == "news":
                fields["news"] = self._news(part)
            elif name == "link" and (code := part.get("hreflang")) and (href := part.get("href")):
                alternates.append((code.strip(), href.strip()))
        fields.setdefault("loc", "")
        return Entry(**fields, images=tuple(images), videos=tuple(videos), alternates=tuple(alternates))

    def _video(self, parts: dict[str, Element]) -> Video:
        return Video(
            thumbnail_loc=_text(parts.get("thumbnail_loc")),
            title=_text(parts.get("title")),
            description=_text(parts.get("description")),
            content_loc=_text(parts.get("content_loc")) or None,
            player_loc=_text(parts.get("player_loc")) or None,
            duration=self._value(parts.get("duration"), int),
            publication_date=self._value(parts.get("publication_date"), _moment),
        )

    def _news(self, news: Element) -> News | None:
        parts = _parts(news)
        if not (published := self._value(parts.get("publication_date"), _moment)):
            self._report(news.sourceline, "ignored news that has no publication date", lost=False)
            return None
        name, language, title = (_text(parts.get(key)) for key in ("name", "language", "title"))
        return News(name=name, language=language, publication_date=published, title=title)

    def _feed_item(self, item: Element) -> Entry:
        own: dict[str, Element] = {}
        for part in sorted(item, key=lambda part: part.prefix != item.prefix):  # `title` before `media:title`.
            if part.get("rel", "alternate") == "alternate":
                own.setdefault(_local(part.tag), part)
        loc = _text(own.get("link")) or _attribute(own.get("link"), "href")
        if not loc and _attribute(own.get("guid"), "isPermaLink") != "false":
            guid = _text(own.get("guid"))
            loc = guid if _LISTED_URL.fullmatch(guid) else ""
        elif loc and "://" not in loc and (base := own["link"].base):
            loc = resolve(loc, base) or loc  # Atom allows links relative to xml:base.
        dated = next((own[name] for name in ("updated", "pubdate", "date", "published") if name in own), None)
        videos = tuple(_media(content, parts) for content, parts in feed_videos(item))
        return Entry(loc, self._value(dated, _date), videos=videos, title=_text(own.get("title")) or None)

    def _value(self, part: Element | None, parse: Callable[[str], _T]) -> _T | None:
        if part is None or not (text := _text(part)):
            return None
        try:
            return parse(text)
        except (ValueError, OverflowError):
            self._report(part.sourceline, f"ignored {_local(part.tag)} {text[:80]!r}, which is not valid", lost=False)
            return None


def _media(content: Element, parts: dict[str, Element]) -> Video:
    duration = _attribute(content, "duration")
    return Video(
        thumbnail_loc=_attribute(parts.get("thumbnail"), "url"),
        title=_text(parts.get("title")),
        description=_text(parts.get("description")),
        content_loc=_attribute(content, "url") or None,
        player_loc=_attribute(parts.get("player"), "url") or None,
        duration=int(duration) if duration.isdecimal() and len(duration) < 10 else None,
    )


def _local_name(tag: object) -> str:
    """A tag without its namespace, or its undeclared prefix: files in the wild get both wrong."""
    return str(tag).rpartition("}")[2].rpartition(":")[2].lower()


_local: Callable[[Any], str] = lru_cache(maxsize=256)(_local_name)


def _parts(parent: Element) -> dict[str, Element]:
    return {_local(part.tag): part for part in parent.iterdescendants()}


def _text(part: Element | None) -> str:
    return "" if part is None else (part.text or "").strip()


def _loc(part: Element) -> str:
    return "" if len(part) else (part.text or "").strip()  # A raw `<` starts a child, and cuts the text short.


def _attribute(part: Element | None, name: str) -> str:
    return "" if part is None else part.get(name, "").strip()


def _date(text: str) -> date:
    """A time with its zone, or else the day alone. Day-first and month-first dates are not guessed at."""
    [when] = date_readings(text)
    if when.year < EARLIEST_YEAR:
        raise ValueError(text)
    return when


def _moment(text: str) -> datetime:
    return as_moment(_date(text))


def _changefreq(text: str) -> str:
    return CHANGEFREQS[CHANGEFREQS.index(text.lower())]


def _priority(text: str) -> float:
    if not 0 <= (priority := float(text.replace(",", "."))) <= 1:
        raise ValueError(text)
    return priority


_OPTIONAL: dict[str, Callable[[str], object]] = {"lastmod": _date, "changefreq": _changefreq, "priority": _priority}
