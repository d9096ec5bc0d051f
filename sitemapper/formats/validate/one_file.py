"""The strict check of one file: its size and encoding, its elements, and the rules that tie them together."""

from collections.abc import Iterator

from lxml import etree

from crawler.urls.spelling import escape, resolve, split_origin
from sitemapper.formats.entry import MAX_BYTES_PER_FILE, MAX_NEWS_PER_FILE, MAX_URLS_PER_FILE
from sitemapper.formats.namespaces import ATOM_NS, EXTENSION_NS, SITEMAP_NS
from sitemapper.formats.read.discovery import SitemapFile
from sitemapper.formats.read.document import ContentError, Element, FileKind, Records, feed_videos
from sitemapper.formats.validate import values
from sitemapper.formats.validate.across_files import AcrossFiles, url_key
from sitemapper.formats.validate.elements import FEED_HEADS, MEDIA_TEXTS, RECORDS, ElementChecker, missing
from sitemapper.formats.validate.faults import Fault, FaultLog, Problem, Severity, quoted

_ROOTS = {
    FileKind.URLSET: ("urlset", SITEMAP_NS),
    FileKind.INDEX: ("sitemapindex", SITEMAP_NS),
    FileKind.RSS: ("rss", ""),
    FileKind.ATOM: ("feed", ATOM_NS),
}
_NEWS_ONLY = {SITEMAP_NS, EXTENSION_NS["news"]}
_SAVE_AS_UTF_8 = "Save the file as UTF-8."


class FileChecker:
    def __init__(self, file: SitemapFile, across_files: AcrossFiles) -> None:
        self.file = file
        self._kind = file.document.kind
        self._is_feed = self._kind in FEED_HEADS
        self._across_files = across_files
        self._log = FaultLog(file.document.name)
        self._grammar: ElementChecker | None = None
        self._count = self._news_count = 0
        self._first_origin: str | None = None
        self._scope = (
            escape(file.location.url).partition("?")[0].rpartition("/")[0] + "/" if file.location.url else None
        )
        self._head: set[str] = set()  # The names of the elements beside the records.
        self._previous: Element | None = None
        self._authorless_line: int | None = None

    def faults(self) -> Iterator[Fault]:
        self._across_files.start_file(self.file.document.name)
        self._whole_file()
        if self._kind is FileKind.TEXT:
            self._lines()
        else:
            self._xml()
        for count, limit, what in (
            (self._count, MAX_URLS_PER_FILE, "entries"),
            (self._news_count, MAX_NEWS_PER_FILE, "news articles"),
        ):
            if count > limit:
                self._add(None, f"{count:,} {what}, over the limit of {limit:,}", "Split it into several files.")
        return iter(self._log)

    def _add(self, line: int | None, message: str, remedy: str, severity: Severity = "error") -> None:
        self._log.add(line, Problem(message, remedy, severity))

    def _whole_file(self) -> None:
        document = self.file.document
        if not document.intact:
            self._add(None, "the gzip data is damaged or cut short", "Compress the file again.")
        if document.size > MAX_BYTES_PER_FILE:
            message = f"{document.size:,} bytes before compression, over the limit of {MAX_BYTES_PER_FILE:,} (50 MB)"
            self._add(None, message, "Split it into several files.")
        if document.encoding != "utf-8":
            self._add(1, f"the encoding is {document.encoding}, not UTF-8", _SAVE_AS_UTF_8)
        if self._kind is FileKind.INDEX and self.file.location.depth:
            self._add(None, "a nested index: another index names it", "Name its sitemaps in the top index instead.")

    def _lines(self) -> None:
        for number, line in self.file.document.lines():
            self._count += 1
            if "\ufffd" in line:
                self._add(number, "the line is not UTF-8", _SAVE_AS_UTF_8)
                continue
            if problem := values.loc(line):
                self._log.add(number, problem)
            elif "&amp;" in line:
                self._add(number, f"{quoted(line)} holds an XML entity", "Write a plain & in a text sitemap.")
            self._listed(line, number)

    def _xml(self) -> None:
        records = Records(self.file.document, lenient=False)
        try:
            for batch in records.batches(self.file.document.blocks()):
                for record in batch:
                    self._record(record)
            self._end(records.parser.close())
        except ContentError as error:
            self._add(None, error.cause, error.remedy)
        except etree.XMLSyntaxError as error:
            first = next(iter(records.parser.feed_error_log.filter_from_errors()), None)
            cause, line = (first.message.strip(), first.line) if first else (error.msg, error.lineno)
            self._add(line, f"not well-formed XML ({cause}); what follows was not checked", _xml_remedy(cause))

    def _start(self, root: Element) -> ElementChecker:
        name, namespace = _ROOTS[self._kind]
        home, _, local = str(root.tag).removeprefix("{").rpartition("}")
        if local != name:
            self._add(root.sourceline, f"the root element is <{local}>", f"Make it <{name}>.")
        elif home != namespace:
            message = f"<{name}> has the namespace {quoted(home)}" if home else f"<{name}> has no namespace"
            self._add(root.sourceline, message, f'Declare xmlns="{namespace}".')
        if self._kind is FileKind.RSS and root.get("version") != "2.0":
            self._add(root.sourceline, "the feed is not RSS 2.0", 'Write <rss version="2.0">.')
        self._grammar = ElementChecker(home, self._log)
        if not self._is_feed:
            self._grammar.blank(root, root.text)
        return self._grammar

    def _record(self, record: Element) -> None:
        grammar = self._grammar or self._start(record.getroottree().getroot())
        holder = record.getparent()
        if holder is None or not self._holds_records(holder, grammar) or grammar.name(record) != self._kind:
            return  # It is reported as a stranger to whatever holds it.
        self._count += 1
        if record.getprevious() is not self._previous or self._previous is None:
            self._between(holder, record, grammar)
        elif not self._is_feed:
            grammar.blank(record, self._previous.tail)
        self._previous = record
        parts = grammar.check(record, self._kind, RECORDS[self._kind])
        if self._kind is FileKind.ATOM:
            link = next((link for link in parts.get("link", ()) if link.get("rel", "alternate") == "alternate"), None)
            loc = "" if link is None else link.get("href", "")
            if link is None:
                self._log.add(record.sourceline, missing("entry", "<link>"))
            else:
                grammar.value(link, "<link>", values.loc, loc)
            if "author" not in parts:
                self._authorless_line = self._authorless_line or record.sourceline
        else:
            link = next(iter(parts.get("link" if self._is_feed else "loc", ())), None)
            loc = "" if link is None else link.text or ""
        line = (record if link is None else link).sourceline
        page = self._listed(loc.strip(), line, is_news="news:news" in parts)
        if self._kind is FileKind.RSS:
            self._item(record, parts, page, grammar)
        elif self._kind is FileKind.URLSET and len(parts) > 1:
            self._extensions(parts, page)

    def _holds_records(self, element: Element, grammar: ElementChecker) -> bool:
        return grammar.name(element) == "channel" if self._kind is FileKind.RSS else element.getparent() is None

    def _between(self, holder: Element, until: Element | None, grammar: ElementChecker) -> None:
        """Checks what lies between the previous record and `until`, or the end."""
        if self._previous is not None and not self._is_feed:
            grammar.blank(self._previous, self._previous.tail)
        for element in holder.iterchildren("*") if self._previous is None else self._previous.itersiblings("*"):
            if element is until:
                break
            name = grammar.name(element)
            if not self._is_feed:
                grammar.stranger(element, _ROOTS[self._kind][0])
                continue
            self._head.add(name)
            if tag := FEED_HEADS[self._kind].get(name):
                grammar.check(element, name, tag)

    def _end(self, root: Element) -> None:
        grammar = self._grammar or self._start(root)
        holder = root.find("{*}channel") if self._kind is FileKind.RSS else root
        if holder is None:
            self._log.add(root.sourceline, missing("rss", "<channel>"))
            return
        self._between(holder, None, grammar)
        for name in FEED_HEADS.get(self._kind, ()):
            if name not in self._head:
                self._log.add(holder.sourceline, missing(grammar.name(holder), f"<{name}>"))
        if self._authorless_line and "author" not in self._head:
            self._add(self._authorless_line, "neither <entry> nor <feed> has an <author>", "Add one to the feed.")
        if not self._count:
            # A feed may be empty, and so may a news sitemap on a quiet day.
            for_news = "news" in self.file.document.name.rpartition("/")[2] or {*root.nsmap.values()} == _NEWS_ONLY
            severity: Severity = "warning" if self._is_feed or for_news else "error"
            self._add(
                root.sourceline, f"empty: there is no <{self._kind}>", "Add entries, or remove the file.", severity
            )

    def _listed(self, loc: str, line: int | None, *, is_news: bool = False) -> str | None:
        """Checks where a listed URL lies, and returns it resolved."""
        if self._kind is FileKind.INDEX and loc:
            self.file.children.append((loc, line))
        if not (url := resolve(loc)):
            return None
        origin = split_origin(url)[0]
        location = self.file.location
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
        lists_itself = False
        for link in links:
            if url := resolve(link.get("href", "")):
                code = link.get("hreflang", "").lower()
                if by_code.setdefault(code, url) != url:
                    self._add(link.sourceline, f"hreflang {quoted(code)} names two URLs", "Give each code one URL.")
                lists_itself |= url_key(url) == url_key(page)
                self._across_files.add_alternate(page, url, link.sourceline)
        if not lists_itself:
            message = f"the hreflang alternates of {quoted(page)} do not include the page itself"
            self._add(links[0].sourceline, message, "Add a link with the page's own code and URL.", "warning")

    def _item(self, item: Element, parts: dict[str, list[Element]], page: str | None, grammar: ElementChecker) -> None:
        videos = list(feed_videos(item))
        if not videos and "title" not in parts and "description" not in parts:
            self._log.add(item.sourceline, missing("item", "<title> or <description>"))
        for content, media in videos:
            for name in ("title", "description", "thumbnail"):
                if (part := media.get(name)) is None or grammar.name(part) != f"media:{name}":
                    self._log.add(content.sourceline, missing("media:content", f"<media:{name}>"))
                elif name in MEDIA_TEXTS:
                    grammar.value(part, f"<media:{name}>", MEDIA_TEXTS[name], part.text or "")
                else:
                    grammar.value(part, "<media:thumbnail> url", values.url, part.get("url", ""))
            locs = [content.get("url"), media.get("player", content).get("url")]
            for loc in dict.fromkeys(filter(None, locs)):
                grammar.value(content, "<media:content> url", values.url, loc)
            self._playable(content, "media:content", "url= or <media:player>", locs, page)

    def _playable(self, video: Element, name: str, wanted: str, locs: list[str | None], page: str | None) -> None:
        if not any(locs):
            self._log.add(video.sourceline, missing(name, wanted))
        elif page and any(loc and resolve(loc) == page for loc in locs):
            self._add(video.sourceline, f"<{name}> gives the page's own URL", "Give the media file or the embed URL.")


def _xml_remedy(cause: str) -> str:
    hints = {
        "entity": "Write each & as &amp;, and use no other named entity than &lt; &gt; &quot; and &apos;.",
        "declaration allowed only": "Remove whatever comes before <?xml, blank lines included.",
        "encoding": _SAVE_AS_UTF_8,
        "namespace prefix": "Declare the prefix on the root element.",
    }
    return next((remedy for hint, remedy in hints.items() if hint in cause.lower()), "Repair the XML at that line.")
