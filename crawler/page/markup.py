"""From the bytes of a page to the tree that a browser shows, and one walk that sorts the elements that matter.

A single selector query costs as much as the walk.
"""

import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from crawler.page.directives import NEWS_ROBOT, ROBOTS_THAT_COUNT, read_link_header
from crawler.page.facts import Source

Attributes = Mapping[str, str | None]

# The little that we assume of any theme: outside its main content, these are a page's margins.
MARGIN_TAGS = frozenset({"nav", "aside", "footer", "dialog"})
MARGIN_ROLES = frozenset({"navigation", "complementary", "contentinfo", "search", "dialog"})
CONTENT_TAGS = frozenset({"main", "article"})
PUBLISHED_CLASSES = frozenset({"published", "dt-published", "wp-block-post-date"})  # On a <time>, or around it.
_UPDATED = frozenset({"updated", "dt-updated"})  # The microformats that blog themes mark a modified date with.
_MAX_TITLE_CHARS = 300

_SORTED_TAGS = {
    LexborHTMLParser("").create_node(tag).tag_id: tag
    for tag in (
        *("a", "meta", "link", "title", "base", "img", "area", "frame", "iframe", "video", "time", "input"),
        *("script", "style", "noscript", "textarea", "template", *MARGIN_TAGS),
    )
}

# React's server sends a slow part of a page at the end, hidden, and then a call that moves it into place:
# $RC and $RR(placeholder, segment) replace a fallback such as "Loading…"; $RS(segment, placeholder) fills a gap.
_MOVE = re.compile(r'\$R([CRS])\("([^"]{1,100})","([^"]{1,100})"')
_OPENS_FALLBACK = ("$", "$?", "$!", "$~")
_CLOSES_FALLBACK = "/$"


class Markup:
    """Addresses are as written."""

    def __init__(self, source: Source) -> None:
        content_type = source.charset and f"text/html; charset={source.charset}"
        self.encoding, html = html_to_unicode(content_type, source.body, url=source.url)
        # With scripting on, a tracking pixel in <noscript> does not end the head, just as in a browser.
        self.tree = LexborHTMLParser(html, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
        if "$" in html and (moves := _MOVE.findall(html)):
            _place_segments(self.tree, moves)

        self.title = self.base = self.language = ""
        self.meta: dict[str, str] = {}  # The first content for each lower-case name.
        self.robots: list[str] = []
        self.canonicals: list[str] = []
        self.alternates: list[tuple[str, str]] = []
        self.neighbours: list[str] = []  # rel=next and rel=prev
        self.hrefs: list[str] = []  # Of <a> and <area>, also inside <noscript>.
        self.nofollow_hrefs: list[str] = []
        self.frame_sources: list[str] = []
        self.updated_times: list[str] = []
        self.images: list[LexborNode] = []
        self.margins: list[LexborNode] = []
        self.code: list[LexborNode] = []  # Elements whose text is not for reading.
        self.has_scripts = self.asks_for_password = self.may_hold_structured_data = False
        self._in_head: set[str] = set()  # Which of `canonical` and `alternate` the head or a header gave.

        for name, value in source.headers:
            self._add_header(name, value)
        if root := self.tree.root:
            self._walk(root)
            self.language = root.attributes.get("lang") or self.meta.get("content-language", "")

    def _walk(self, root: LexborNode) -> None:
        for node in root.traverse():
            if node.tag_id in _SORTED_TAGS:
                tag, attributes = _SORTED_TAGS[node.tag_id], node.attributes
                if tag == "a" and "rel" not in attributes:  # Nine in ten, and so worth a short cut.
                    self.hrefs.append(attributes.get("href") or "")
                else:
                    self._sort(node, tag, attributes)

    def _sort(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        get = attributes.get
        if tag in ("script", "style", "noscript", "textarea"):
            self.code.append(node)
        match tag:
            case "script":
                self.has_scripts = True
                if "json" in (get("type") or "").lower() or "aparat.com/" in (get("src") or ""):
                    self.may_hold_structured_data = True
            case "meta":
                name = get("name") or get("property") or get("itemprop") or get("http-equiv") or ""
                self._add_meta(name.strip().lower(), get("content") or "")
            case "link":
                self._add_link(attributes, node)
            case "a" | "area":
                is_nofollow = "nofollow" in (get("rel") or "").lower()
                (self.nofollow_hrefs if is_nofollow else self.hrefs).append(get("href") or "")
            case "img":
                self.images.append(node)
            case "frame" | "iframe":
                self.frame_sources.append(get("src") or "")
                self.may_hold_structured_data = True
            case "time":
                if not _UPDATED.isdisjoint(classes(node)):
                    self.updated_times.append(get("datetime") or "")
                self.may_hold_structured_data |= not PUBLISHED_CLASSES.isdisjoint(classes(node) + classes(node.parent))
            case "input":
                self.asks_for_password |= (get("type") or "").lower() == "password"
            case "video":
                self.may_hold_structured_data = True
            case "noscript" if "<a" in (fallback := node.text()) or "<img" in fallback:
                inner = LexborHTMLParser(fallback)
                self.images += inner.tags("img")
                for anchor in inner.tags("a"):
                    self._sort(anchor, "a", anchor.attributes)
            case "base":
                self.base = self.base or get("href") or ""
            # The first one counts, in the head or in the body. That of an <svg> names only the drawing.
            case "title" if not self.title and all(parent.tag != "svg" for parent in ancestors(node)):
                self.title = " ".join(node.text()[: 4 * _MAX_TITLE_CHARS].split())[:_MAX_TITLE_CHARS]
            # A browser shows what such a template holds, with no script. The walk comes to it next.
            case "template" if (get("shadowrootmode") or "").lower() in ("open", "closed"):
                contents = node.template_fragments()  # In an <svg> it has none.
                while contents and (child := contents[0].last_child) is not None:
                    node.insert_after(child, move=True)
            case _ if tag in MARGIN_TAGS and CONTENT_TAGS.isdisjoint(parent.tag for parent in ancestors(node)):
                self.margins.append(node)

    def _add_header(self, name: str, value: str) -> None:
        if name == "link":
            for link in read_link_header(value):
                self._add_link(link)
        else:
            self._add_meta("robots" if name == "x-robots-tag" else name, value)

    def _add_meta(self, name: str, content: str) -> None:
        if name in ROBOTS_THAT_COUNT:
            self.robots.append(content)
        elif name == NEWS_ROBOT:
            self.robots.append(f"{name}: {content}")
        elif name:
            self.meta.setdefault(name, content)

    def _add_link(self, link: Attributes, node: LexborNode | None = None) -> None:
        """A header's link has no node."""
        relations, href = (link.get("rel") or "").lower().split(), link.get("href")
        if not href:
            return
        # Google ignores a canonical that is qualified by any of these.
        is_canonical = "canonical" in relations and link.keys().isdisjoint(("hreflang", "lang", "media", "type"))
        if is_canonical and self._counts("canonical", node):
            self.canonicals.append(href)
        if "alternate" in relations and (code := link.get("hreflang")) and self._counts("alternate", node):
            self.alternates.append((code.strip(), href))
        if "next" in relations or "prev" in relations or "previous" in relations:
            self.neighbours.append(href)

    def _counts(self, relation: str, node: LexborNode | None) -> bool:
        """A streamed page has its <link> tags in its body. There they count only if the head has none of the kind."""
        if node is None or next(ancestors(node)).tag == "head":
            self._in_head.add(relation)
            return True
        return relation not in self._in_head


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """The elements around it, from the nearest."""
    while (parent := node.parent) is not None and parent.is_element_node:
        yield parent
        node = parent


def classes(node: LexborNode | None) -> list[str]:
    return (node.attributes.get("class") or "").split() if node else []


def _place_segments(tree: LexborHTMLParser, moves: list[tuple[str, str, str]]) -> None:
    by_id = {node.id: node for node in tree.css('[id*=":"]')}
    for call, first, second in moves:
        placeholder_id, segment_id = (second, first) if call == "S" else (first, second)
        placeholder, segment = by_id.pop(placeholder_id, None), by_id.pop(segment_id, None)
        if placeholder is None or segment is None or placeholder.parent is None:
            continue
        if any(parent.mem_id == segment.mem_id for parent in ancestors(placeholder)):
            continue
        if call != "S":
            _remove_fallback(placeholder)
        while (child := segment.first_child) is not None:
            placeholder.insert_before(child, move=True)
        placeholder.decompose(recursive=False)
        segment.decompose(recursive=False)


def _remove_fallback(placeholder: LexborNode) -> None:
    """It runs from the placeholder to the comment that closes it, and may hold other such pairs of comments."""
    depth = 0
    while (node := placeholder.next) is not None:
        comment = node.comment_content
        if comment == _CLOSES_FALLBACK and depth == 0:
            return
        depth += (comment in _OPENS_FALLBACK) - (comment == _CLOSES_FALLBACK)
        node.decompose(recursive=False)
