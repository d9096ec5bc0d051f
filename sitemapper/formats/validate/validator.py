"""Check a sitemap, an index with its children, a list or a feed against the protocol and Google's rules."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from crawler.urls.spelling import escape, printable, split_origin
from sitemapper.errors import PublishError
from sitemapper.formats.entry import (
    ATOM_NS,
    EXTENSION_NS,
    MAX_BYTES_PER_FILE,
    MAX_NEWS_PER_FILE,
    MAX_URLS_PER_FILE,
    SITEMAP_NS,
)
from sitemapper.formats.read.discovery import Download, SitemapFile, SkippedFile, sitemap_files
from sitemapper.formats.read.document import ContentError, FileKind
from sitemapper.formats.read.records import BrokenXmlError, Element, feed_videos, records
from sitemapper.formats.validate import values
from sitemapper.formats.validate.across_files import AcrossFiles, url_key
from sitemapper.formats.validate.elements import FEED_HEADS, MEDIA_TEXTS, RECORDS, ElementChecker
from sitemapper.formats.validate.faults import Fault, FaultLog, Severity, quoted

_ROOTS = {
    FileKind.URLSET: ("urlset", SITEMAP_NS),
    FileKind.INDEX: ("sitemapindex", SITEMAP_NS),
    FileKind.RSS: ("rss", ""),
    FileKind.ATOM: ("feed", ATOM_NS),
}
_NEWS_ONLY = {SITEMAP_NS, EXTENSION_NS["news"]}
_SAVE_AS_UTF_8 = "Save the file as UTF-8."
_SPLIT = "Split it into several files."
_MORE_ROOM = "Free some space, or set TMPDIR to another disk."


def validate(source: str, download: Download) -> Iterator[Fault]:
    """The faults of each file in turn, then those between files. `source` is as for `read_entries`.

    Raises InputError or SiteError if there is nothing to check: no such file, or no answer.
    """
    skipped: dict[str, FaultLog] = {}
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as db:  # Any thread may take the next fault.
            across_files = AcrossFiles(db)
            for found in sitemap_files(source, download):
                if isinstance(found, SkippedFile):
                    log = skipped.setdefault(found.named_in, FaultLog(found.named_in))
                    remedy = "Name each file once." if found.repeat else "Repair that file, or stop naming it here."
                    log.add(found.line, found.cause.rstrip("."), remedy)
                else:
                    yield from _FileChecker(found, across_files).faults()
            for log in skipped.values():
                yield from log
            yield from across_files.faults()
    except ContentError as error:  # It is about `source` itself, so there is no other file.
        yield Fault(printable(error.name), None, "error", printable(error.cause), error.remedy)
    except sqlite3.OperationalError as error:
        raise PublishError(f"Could not write a temporary file: {error}. {_MORE_ROOM}") from None


class _FileChecker:
    """The strict check of one file: its size and encoding, its elements, and the rules that tie them together."""

    def __init__(self, file: SitemapFile, across_files: AcrossFiles) -> None:
        self._file, self._across_files = file, across_files
        self._kind = file.document.kind
        self._is_feed = self._kind in FEED_HEADS
        self._log = FaultLog(file.document.name)
        self._add, self._grammar = self._log.add, ElementChecker(self._log)
        self._count = self._news_count = 0
        self._first_origin: str | None = None
        self._scope = file.location.url and escape(file.location.url).partition("?")[0].rpartition("/")[0] + "/"
        self._head: set[str] = set()  # The names of the elements beside the records.
        self._previous: Element | None = None
        self._authorless_line: int | None = None

    def faults(self) -> FaultLog:
        document = self._file.document
        self._across_files.start_file(document.name)
        if not document.intact:
            self._add(None, "the gzip data is damaged or cut short", "Compress the file again.")
        if document.size > MAX_BYTES_PER_FILE:
            message = f"{document.size:,} bytes before compression, over the limit of {MAX_BYTES_PER_FILE:,} (50 MB)"
            self._add(None, message, _SPLIT)
        if document.encoding != "utf-8":
            self._add(1, f"the encoding is {document.encoding}, not UTF-8", _SAVE_AS_UTF_8)
        if self._kind is FileKind.INDEX and self._file.location.depth:
            self._add(None, "a nested index: another index names it", "Name its sitemaps in the top index instead.")
        if self._kind is FileKind.TEXT:
            self._lines()
        else:
            self._xml()
        if self._count > MAX_URLS_PER_FILE:
            self._add(None, f"{self._count:,} entries, over the limit of {MAX_URLS_PER_FILE:,}", _SPLIT)
        if self._news_count > MAX_NEWS_PER_FILE:
            self._add(None, f"{self._news_count:,} news articles, over the limit of {MAX_NEWS_PER_FILE:,}", _SPLIT)
        return self._log

    def _lines(self) -> None:
        for number, line in self._file.document.lines():
            self._count += 1
            if "\ufffd" in line:
                self._add(number, "the line is not UTF-8", _SAVE_AS_UTF_8)
                continue
            if problem := values.loc(line):
                self._add(number, *problem)
            elif "&amp;" in line:
                self._add(number, f"{quoted(line)} holds an XML entity", "Write a plain & in a text sitemap.")
            self._listed(line, number)

    def _xml(self) -> None:
        try:
            for element in records(self._file.document, lenient=False):
                if self._grammar.home is None:
                    self._start(element.getroottree().getroot())
                if (holder := element.getparent()) is None:
                    self._end(element)
                # Any other is reported as a stranger to whatever holds it.
                elif self._holds_records(holder) and self._grammar.name(element) == self._kind:
                    self._between(holder, element)
                    self._record(element)
        except ContentError as error:
            self._add(None, error.cause, error.remedy)
        except BrokenXmlError as error:
            line, cause = error.args
            self._add(line, f"not well-formed XML ({cause}); what follows was not checked", _xml_remedy(cause))

    def _start(self, root: Element) -> None:
        name, namespace = _ROOTS[self._kind]
        home, _, local = str(root.tag).removeprefix("{").rpartition("}")
        self._grammar.home = home
        if local != name:
            self._add(root.sourceline, f"the root element is <{local}>", f"Make it <{name}>.")
        elif home != namespace:
            message = f"<{name}> has the namespace {quoted(home)}" if home else f"<{name}> has no namespace"
            self._add(root.sourceline, message, f'Declare xmlns="{namespace}".')
        if self._kind is FileKind.RSS and root.get("version") != "2.0":
            self._add(root.sourceline, "the feed is not RSS 2.0", 'Write <rss version="2.0">.')
        if not self._is_feed:
            self._grammar.blank(root, root.text)

    def _holds_records(self, element: Element) -> bool:
        return self._grammar.name(element) == "channel" if self._kind is FileKind.RSS else element.getparent() is None

    def _between(self, holder: Element, until: Element | None) -> None:
        """Checks what lies between the previous record and `until`, or the end."""
        previous, self._previous = self._previous, until
        is_next = previous is not None and previous.getnext() is until
        if previous is not None and not self._is_feed:
            self._grammar.blank(until if is_next and until is not None else previous, previous.tail)
        if is_next:
            return
        for element in holder.iterchildren("*") if previous is None else previous.itersiblings("*"):
            if element is until:
                break
            self._head.add(name := self._grammar.name(element))
            if not self._is_feed:
                self._grammar.stranger(element, _ROOTS[self._kind][0])
            elif rule := FEED_HEADS[self._kind].get(name):
                self._grammar.check(element, name, rule)

    def _record(self, record: Element) -> None:
        self._count += 1
        parts = self._grammar.check(record, self._kind, RECORDS[self._kind])
        if self._kind is FileKind.ATOM:
            self._atom_entry(record, parts)
            return
        links = parts.get("link" if self._is_feed else "loc")
        loc = (links[0].text or "").strip() if links else ""
        page = self._listed(loc, links[0].sourceline, is_news="news:news" in parts) if links else None
        if self._kind is FileKind.RSS:
            self._rss_item(record, parts, page)
        elif self._kind is FileKind.URLSET and len(parts) > 1:
            self._extensions(parts, page)

    def _end(self, root: Element) -> None:
        holder = root.find("{*}channel") if self._kind is FileKind.RSS else root
        if holder is None:
            self._grammar.missing(root, "rss", "<channel>")
            return
        self._between(holder, None)
        for name in FEED_HEADS.get(self._kind, ()):
            if name not in self._head:
                self._grammar.missing(holder, self._grammar.name(holder), f"<{name}>")
        if self._authorless_line and "author" not in self._head:
            self._add(self._authorless_line, "neither <entry> nor <feed> has an <author>", "Add one to the feed.")
        if not self._count:
            # A feed may be empty, and so may a news sitemap on a quiet day.
            for_news = "news" in self._file.document.name.rpartition("/")[2] or {*root.nsmap.values()} == _NEWS_ONLY
            message, remedy = f"empty: there is no <{self._kind}>", "Add entries, or remove the file."
            self._add(root.sourceline, message, remedy, "warning" if self._is_feed or for_news else "error")

    def _listed(self, loc: str, line: int | None, *, is_news: bool = False) -> str | None:
        """Checks where a listed URL lies, and returns it resolved."""
        if self._kind is FileKind.INDEX and loc:
            self._file.children.append((loc, line))
        if not (url := values.resolved(loc)):
            return None
        origin = split_origin(url)[0]
        location = self._file.location
        self._first_origin = self._first_origin or origin
        if origin != self._first_origin:
            message = f"{quoted(url)} is not on {self._first_origin}, as the first URL is"
            self._add(line, message, "Keep to one scheme, host and port in a file.")
        elif self._scope and not escape(url).startswith(self._scope):
            # A site's robots.txt can vouch for a file elsewhere, and a local file does not show whether one does.
            severity: Severity = "warning" if location.path or location.site == origin else "error"
            remedy = "Serve the file from a folder above all its URLs, or name it in the robots.txt of their site."
            if location.site != origin or self._scope.startswith(f"{origin}/"):
                self._add(line, f"{quoted(url)} is outside the file's scope, {self._scope}", remedy, severity)
        if self._kind is not FileKind.INDEX:
            self._across_files.add_page(url, line, is_news=is_news)
        return url

    def _extensions(self, parts: dict[str, list[Element]], page: str | None) -> None:
        self._news_count += "news:news" in parts
        for video in parts.get("video:video", ()):
            locs = [video.findtext(f"{{{EXTENSION_NS['video']}}}{name}") for name in ("content_loc", "player_loc")]
            self._playable(video, "video:video", "<video:content_loc> or <video:player_loc>", locs, page)
        if not page or not (links := parts.get("xhtml:link")):
            return
        by_code: dict[str, str] = {}
        page_key, lists_itself = url_key(page), False
        for link in links:
            if url := values.resolved(link.get("href", "")):
                code = link.get("hreflang", "").lower()
                if by_code.setdefault(code, url) != url:
                    self._add(link.sourceline, f"hreflang {quoted(code)} names two URLs", "Give each code one URL.")
                lists_itself |= (key := url_key(url)) == page_key
                self._across_files.add_alternate(page_key, key, url, link.sourceline)
        if not lists_itself:
            message = f"the hreflang alternates of {quoted(page)} do not include the page itself"
            self._add(links[0].sourceline, message, "Add a link with the page's own code and URL.", "warning")

    def _atom_entry(self, entry: Element, parts: dict[str, list[Element]]) -> None:
        if links := [link for link in parts.get("link", ()) if link.get("rel", "alternate") == "alternate"]:
            self._grammar.value(links[0], "<link>", values.loc, loc := links[0].get("href", ""))
            self._listed(loc.strip(), links[0].sourceline, is_news="news:news" in parts)
        else:
            self._grammar.missing(entry, "entry", "<link>")
        if "author" not in parts:
            self._authorless_line = self._authorless_line or entry.sourceline

    def _rss_item(self, item: Element, parts: dict[str, list[Element]], page: str | None) -> None:
        videos = list(feed_videos(item))
        if not videos and "title" not in parts and "description" not in parts:
            self._grammar.missing(item, "item", "<title> or <description>")
        for content, media in videos:
            for name in ("title", "description", "thumbnail"):
                if (part := media.get(name)) is None or self._grammar.name(part) != f"media:{name}":
                    self._grammar.missing(content, "media:content", f"<media:{name}>")
                elif name in MEDIA_TEXTS:
                    self._grammar.value(part, f"<media:{name}>", MEDIA_TEXTS[name], part.text or "")
                else:
                    self._grammar.value(part, "<media:thumbnail> url", values.url, part.get("url", ""))
            locs = [content.get("url"), media.get("player", content).get("url")]
            for loc in dict.fromkeys(filter(None, locs)):
                self._grammar.value(content, "<media:content> url", values.url, loc)
            self._playable(content, "media:content", "url= or <media:player>", locs, page)

    def _playable(self, video: Element, name: str, wanted: str, locs: list[str | None], page: str | None) -> None:
        if not any(locs):
            self._grammar.missing(video, name, wanted)
        elif page and any(loc and values.resolved(loc) == page for loc in locs):
            self._add(video.sourceline, f"<{name}> gives the page's own URL", "Give the media file or the embed URL.")


def _xml_remedy(cause: str) -> str:
    hints = {
        "entity": "Write each & as &amp;, and use no other named entity than &lt; &gt; &quot; and &apos;.",
        "declaration allowed only": "Remove whatever comes before <?xml, blank lines included.",
        "encoding": _SAVE_AS_UTF_8,
        "namespace prefix": "Declare the prefix on the root element.",
    }
    return next((remedy for hint, remedy in hints.items() if hint in cause.lower()), "Repair the XML at that line.")
