"""The entries of one file, read leniently: what is readable comes out, and the rest is reported."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar

from lxml import etree
from msgspec import Struct

from crawler.page.dates import as_moment, date_readings
from crawler.urls.spelling import resolve
from sitemapper.formats.entry import CHANGEFREQS, Entry, News, Video
from sitemapper.formats.read.document import (
    EARLIEST_YEAR,
    ContentError,
    Document,
    Element,
    FileKind,
    Records,
    feed_videos,
)
from sitemapper.formats.read.xml_repair import repaired

_T = TypeVar("_T")

_LISTED_URL = re.compile(r"(?i:https?)://[^\t]{1,60000}")


class ChildSitemap(Struct, frozen=True):
    """A file that an index names."""

    loc: str
    lastmod: date | None = None


class FileParser:
    """`warn` gets each problem, and whether URLs may have been lost to it."""

    def __init__(self, document: Document, warn: Callable[[str, bool], None]) -> None:
        self._document = document
        self._warn = warn

    def items(self) -> Iterator[Entry | ChildSitemap]:
        if not self._document.intact:
            self._report(None, "the gzip data is damaged or cut short, so the end may be missing", lost=True)
        return self._listed() if self._document.kind is FileKind.TEXT else self._marked_up()

    def _report(self, line: int | None, problem: str, *, lost: bool) -> None:
        self._warn(f"{self._document.name}{f', line {line}' if line else ''}: {problem}.", lost)

    def _listed(self) -> Iterator[Entry]:
        lines: Iterable[tuple[int, str]] = self._document.lines()
        if not self._document.intact:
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

    def _marked_up(self) -> Iterator[Entry | ChildSitemap]:
        converters: dict[FileKind, Callable[[Element], Entry | ChildSitemap]] = {
            FileKind.URLSET: self._url,
            FileKind.INDEX: self._child,
        }
        convert = converters.get(self._document.kind, self._feed_item)
        records = Records(self._document, lenient=True)
        try:
            for batch in records.batches(repaired(self._document.texts())):
                for record in batch:
                    item = convert(record)
                    if item.loc and "\ufffd" not in item.loc:
                        yield item
                    else:
                        lack = "is not in the file's encoding" if item.loc else "is missing or broken"
                        self._report(record.sourceline, f"skipped an entry whose URL {lack}", lost=True)
            records.parser.close()
        except ContentError as error:
            self._report(None, f"{error.cause}, so the rest was not read", lost=True)
            return
        except etree.XMLSyntaxError:
            pass  # It is in the log.
        for fault in list(records.parser.feed_error_log.filter_from_fatals())[:1]:
            problem = f"the XML is broken or cut short ({fault.message.strip()}), so entries may be missing"
            self._report(fault.line, problem, lost=True)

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

    def _child(self, record: Element) -> ChildSitemap:
        entry = self._url(record)
        return ChildSitemap(entry.loc, entry.lastmod)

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
