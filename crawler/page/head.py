"""What a page declares in its <title>, <meta> and <link> tags and in its headers."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from crawler.page.directives import NEWS_ROBOT, ROBOTS_THAT_COUNT, read_link_header
from crawler.page.images import Attributes

MAX_TITLE_CHARS = 300


@dataclass(slots=True)
class Declarations:
    """Addresses are as written."""

    meta: dict[str, str] = field(default_factory=dict)
    title: str = ""
    robots: list[str] = field(default_factory=list)
    canonicals: list[str] = field(default_factory=list)
    alternates: list[tuple[str, str]] = field(default_factory=list)
    neighbours: list[str] = field(default_factory=list)  # rel=next and rel=prev
    _in_head: set[str] = field(default_factory=set)  # Which of `canonical` and `alternate` the head or a header gave.

    def add_header(self, name: str, value: str) -> None:
        if name == "x-robots-tag":
            self.robots.append(value)
        elif name == "link":
            for link in read_link_header(value):
                self._add_link(link, is_in_head=True)
        else:
            self.meta.setdefault(name, value)

    def add_meta(self, node: LexborNode) -> None:
        get = node.attributes.get
        name = (get("name") or get("property") or get("itemprop") or get("http-equiv") or "").strip().lower()
        content = get("content") or ""
        if name in ROBOTS_THAT_COUNT:
            self.robots.append(content)
        elif name == NEWS_ROBOT:
            self.robots.append(f"{name}: {content}")
        elif name:
            self.meta.setdefault(name, content)

    def add_title(self, node: LexborNode) -> None:
        """The first one counts, in the head or in the body. That of an <svg> names only the drawing."""
        if not self.title and not _is_in_svg(node):
            self.title = " ".join(node.text()[: 4 * MAX_TITLE_CHARS].split())[:MAX_TITLE_CHARS]

    def add_link_tag(self, node: LexborNode) -> None:
        """A streamed page has these in its body. There they count only if the head has none of the kind."""
        self._add_link(node.attributes, is_in_head=node.parent is not None and node.parent.tag == "head")

    def _add_link(self, link: Attributes, *, is_in_head: bool) -> None:
        relations, href = (link.get("rel") or "").lower().split(), link.get("href")
        if not href:
            return
        # Google ignores a canonical that is qualified by any of these.
        is_canonical = "canonical" in relations and link.keys().isdisjoint(("hreflang", "lang", "media", "type"))
        if is_canonical and self._counts("canonical", is_in_head):
            self.canonicals.append(href)
        if "alternate" in relations and (code := link.get("hreflang")) and self._counts("alternate", is_in_head):
            self.alternates.append((code.strip(), href))
        if "next" in relations or "prev" in relations or "previous" in relations:
            self.neighbours.append(href)

    def _counts(self, relation: str, is_in_head: bool) -> bool:
        if is_in_head:
            self._in_head.add(relation)
        return is_in_head or relation not in self._in_head


def _is_in_svg(node: LexborNode | None) -> bool:
    while node is not None and node.tag != "svg":
        node = node.parent
    return node is not None


def query_encoding(page_encoding: str) -> str:
    """The codec in which a browser sends the queries of a page's links."""
    return "utf-8" if page_encoding.startswith(("utf-", "replacement", "x-user")) else page_encoding
