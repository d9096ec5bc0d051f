"""What a page declares in its <meta> and <link> tags and in its headers."""

from dataclasses import dataclass, field
from functools import lru_cache

import webencodings
from selectolax.lexbor import LexborNode

from crawler.page.directives import ROBOTS_THAT_COUNT, read_link_header
from crawler.page.images import Attributes


@dataclass(slots=True)
class Declarations:
    """Addresses are as written."""

    meta: dict[str, str] = field(default_factory=dict)
    charset: str | None = None
    robots: list[str] = field(default_factory=list)
    canonicals: list[str] = field(default_factory=list)
    alternates: list[tuple[str, str]] = field(default_factory=list)
    neighbours: list[str] = field(default_factory=list)  # rel=next and rel=prev

    def add_header(self, name: str, value: str) -> None:
        if name == "x-robots-tag":
            self.robots.append(value)
        elif name == "link":
            for link in read_link_header(value):
                self.add_link(link)
        else:
            self.meta.setdefault(name, value)

    def add_meta(self, node: LexborNode) -> None:
        get = node.attributes.get
        name = (get("name") or get("property") or get("itemprop") or get("http-equiv") or "").strip().lower()
        content = get("content") or ""
        if name in ROBOTS_THAT_COUNT:
            self.robots.append(content)
        elif name:
            self.meta.setdefault(name, content)
        declared = content.lower().partition("charset=")[2] if name == "content-type" else get("charset")
        self.charset = self.charset or declared

    def add_link(self, link: Attributes) -> None:
        relations, href = (link.get("rel") or "").lower().split(), link.get("href")
        if not href:
            return
        # Google ignores a canonical that is qualified by any of these.
        if "canonical" in relations and link.keys().isdisjoint(("hreflang", "lang", "media", "type")):
            self.canonicals.append(href)
        if "alternate" in relations and (code := link.get("hreflang")):
            self.alternates.append((code.strip(), href))
        if "next" in relations or "prev" in relations or "previous" in relations:
            self.neighbours.append(href)


@lru_cache(maxsize=16)
def query_encoding(charset: str | None) -> str:
    """The codec in which a browser sends the queries of a page's links."""
    encoding = webencodings.lookup(charset) if charset else None
    if encoding is None or encoding.name.startswith(("utf-", "replacement", "x-user")):
        return "utf-8"
    return encoding.codec_info.name
