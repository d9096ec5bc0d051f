"""A page as a list of blocks: the text of each block-level element, with its place in the tree."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page.addresses import is_another_page
from crawler.page.facts import Block, Kind
from crawler.page.images import image_source
from crawler.page.markup import CONTENT_TAGS, MARGIN_ROLES, MARGIN_TAGS

MAX_BLOCKS = 20_000  # The rest of a longer page comes in a few large blocks.
_MAX_NESTING = 150
_PLACE_LEVELS = 3
_CARD_TEXT_CHARS = 400
_BREADCRUMB_CHARS = 300
_BREADCRUMB = "[class*=crumb i], [id*=crumb i], [aria-label*=crumb i], [itemtype*=BreadcrumbList i]"

_UNSEEN = frozenset({"script", "style", "noscript", "template", "title", "svg", "-comment", "head"})
_INLINE = frozenset(
    {
        *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd"),
        *("mark", "nobr", "picture", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time"),
        *("tt", "u", "var", "wbr"),
    }
)
_EMBEDDED = frozenset({"img", "video", "audio", "source", "iframe", "frame", "embed"})
_NOT_FOR_TYPING = frozenset({"hidden", "submit", "button", "image", "reset", "select"})
_KIND_OF_TAG = {
    **dict.fromkeys(("h1", "h2", "h3"), Kind.HEADING),
    **dict.fromkeys(("td", "dd"), Kind.CELL),
    **dict.fromkeys(("label", "legend", "button"), Kind.CAPTION),
}
_DIGITS = re.compile(r"\d+")
# What may stand beside a link in a block that is only a link: arrows, separators, or a lead-in such as "Next:".
_BESIDE_A_LINK = re.compile(r"\W*+(?:[^:]{1,25}:)?\W*+")


@dataclass(frozen=True, slots=True)
class Addresses:
    """How the addresses on one page are read."""

    page: str  # Its own.
    link: Callable[[str], str | None]  # To the key of a URL on the site, or an address elsewhere.
    media: Callable[[str], str | None]


@dataclass(slots=True)
class _Box:
    """A block-level element whose text is being gathered."""

    steps: tuple[str, ...]
    kind: Kind
    is_margin: bool
    is_in_content: bool
    is_in_sidebar: bool = False
    row: str = ""
    pieces: list[tuple[str, str | None]] = field(default_factory=list)  # Text, and the link that it is in.


def read_blocks(tree: LexborHTMLParser, title: str, addresses: Addresses, ignored: Iterable[str] = ()) -> list[Block]:
    """`ignored` are CSS selectors of elements to leave out. A breadcrumb is always left out."""
    left_out = [*filter(_is_breadcrumb, tree.css(_BREADCRUMB)), *(node for each in ignored for node in tree.css(each))]
    reader = _Reader(addresses, {node.mem_id for node in left_out})
    if title:
        reader.blocks.append(Block(Kind.TITLE, "title", title))
    if tree.root:
        reader.read(tree.root, _Box((), Kind.TEXT, is_margin=False, is_in_content=False), None, 0)
    return reader.blocks


def _is_breadcrumb(node: LexborNode) -> bool:
    """A class such as `has-breadcrumb` may be on a box that holds the content too."""
    if node.tag in ("html", "body") or any(each.mem_id != node.mem_id for each in node.css("h1, h2, p, table, img")):
        return False
    return len(node.text(strip=True)) < _BREADCRUMB_CHARS


class _Reader:
    def __init__(self, addresses: Addresses, ignored: set[int]) -> None:
        self.blocks: list[Block] = []
        self._addresses, self._ignored = addresses, ignored

    def read(self, parent: LexborNode, box: _Box, link: str | None, nesting: int) -> None:
        """Reads the children of `parent`, which is `box` or an inline element in it."""
        children: list[tuple[str, int, int]] = []  # Each one's step, and where its blocks start and end.
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text":
                box.pieces.append((node.text_content or "", link))
            elif tag in _UNSEEN or (self._ignored and node.mem_id in self._ignored):
                pass
            elif nesting > _MAX_NESTING or len(self.blocks) > MAX_BLOCKS:
                box.pieces.append((node.text(), link))
            else:
                start = len(self.blocks) if tag in _INLINE else self._flush(box)
                step = self._element(node, tag, box, link, nesting + 1)
                if len(self.blocks) > start:
                    children.append((step, start, len(self.blocks)))
        if len(children) > 1:
            self._mark_cards(children)

    def _element(self, node: LexborNode, tag: str, box: _Box, link: str | None, nesting: int) -> str:
        attributes = node.attributes
        if tag == "time" and (moment := attributes.get("datetime")):
            box.pieces.append((moment, link))  # It stays the same while "3 days ago" does not.
        elif tag in _INLINE:
            href = attributes.get("href") if tag == "a" else None
            self.read(node, box, self._addresses.link(href) if href else link, nesting)
        elif tag == "area":
            if target := self._addresses.link(attributes.get("href") or ""):
                self._add(box, Kind.LINK, "", {target: attributes.get("alt") or ""})
        elif tag in ("input", "select", "textarea"):
            sort = (attributes.get("type") or "text").lower() if tag == "input" else tag
            if sort not in _NOT_FOR_TYPING and "disabled" not in attributes:
                self._add(box, Kind.FIELD, f"{sort} {attributes.get('name') or ''}")
        elif tag in _EMBEDDED:
            self._embedded(node, tag, box, link)
        elif tag != "br":
            inner = _inner_box(box, tag, attributes)
            if tag == "tr" and (first := next(node.iter(), None)):
                inner.row = " ".join(first.text()[:80].split())
            self.read(node, inner, link, nesting)
            self._flush(inner)
            return inner.steps[-1]
        return tag

    def _embedded(self, node: LexborNode, tag: str, box: _Box, link: str | None) -> None:
        source = image_source(node) if tag == "img" else node.attrs.get("src")
        address = (source and self._addresses.media(source)) or ""
        if link and self._is_another_page(link):
            self._add(box, Kind.LINK, "", {link: ""}).image = address  # Another page's thumbnail.
        elif tag in ("iframe", "frame") and address:
            self._add(box, Kind.FRAME, address).place += ">iframe"
        elif address:
            block = self._add(box, Kind.MEDIA, address)
            block.image = address
            block.place += ">img"  # Or a counter beside it would make it noise.
        for child in node.iter() if tag in ("video", "audio") else ():
            self._embedded(child, "source", box, link)

    def _is_another_page(self, link: str) -> bool:
        return is_another_page(link, self._addresses.page)

    def _flush(self, box: _Box) -> int:
        """Makes a block of the text gathered so far. Returns how many blocks there are then."""
        pieces, box.pieces = box.pieces, []
        if text := _joined(piece for piece, _ in pieces):
            linked: dict[str, list[str]] = {}
            for piece, link in pieces:
                # A heading may link to its own page. So may a menu's entry, which is no more than a link for that.
                if link and (link != self._addresses.page or box.kind is not Kind.HEADING):
                    linked.setdefault(link, []).append(piece)
            links = {link: _joined(words) for link, words in linked.items()}
            if not links:
                self._add(box, box.kind, text).unlinked_text = text
            elif self._is_only_links(pieces, linked):
                for link, words in links.items():
                    self._add(box, Kind.LINK, words, {link: words})
            else:
                block = self._add(box, box.kind, text, links)
                block.starts_with_link = next(link for piece, link in pieces if piece.strip()) in linked
                block.unlinked_text = _joined(piece for piece, link in pieces if link not in links or link[0] != "/")
        return len(self.blocks)

    def _is_only_links(self, pieces: list[tuple[str, str | None]], linked: dict[str, list[str]]) -> bool:
        beside = "".join([piece for piece, link in pieces if link not in linked])
        leads_to_pages = self._addresses.page in linked or any(map(self._is_another_page, linked))
        return leads_to_pages and bool(_BESIDE_A_LINK.fullmatch(beside))

    def _add(self, box: _Box, kind: Kind, text: str, links: dict[str, str] | None = None) -> Block:
        """`links` has each one's words."""
        block = Block(
            kind, ">".join(box.steps), text, row=box.row, is_margin=box.is_margin, is_in_sidebar=box.is_in_sidebar
        )
        if links:
            block.links, block.link_words = tuple(links), tuple(links.values())
        self.blocks.append(block)
        return block

    def _mark_cards(self, children: list[tuple[str, int, int]]) -> None:
        """Like siblings that each say a little about another page are the cards of a list."""
        spans: list[tuple[str, int, int]] = []
        for step, start, end in children:
            if step.startswith("dd") and spans and spans[-1][0].startswith("dt"):
                step, start, _ = spans.pop()  # A term and its description are one card.
            spans.append((step.partition(".")[0] if step.startswith(("tr", "li", "dt")) else step, start, end))
        siblings = Counter(step for step, _, _ in spans)
        cards: dict[str, list[tuple[str, int, int]]] = {}
        for step, start, end in spans:
            if siblings[step] > 1 and (subject := self._subject(start, end)):
                cards.setdefault(step, []).append((subject, start, end))
        for step, found in cards.items():
            subjects = {subject for subject, _, _ in found}
            least = 2 if step.startswith(("tr", "li", "dt", "article")) else 3  # Two boxes may be a toolbar.
            if len(subjects) >= least and 2 * len(found) >= siblings[step]:
                for subject, start, end in found:
                    for block in self.blocks[start:end]:
                        block.is_in_card, block.row = True, subject

    def _subject(self, start: int, end: int) -> str | None:
        """The other page that these blocks are about, if they are few and short."""
        if end - start > 40:
            return None
        blocks = self.blocks[start:end]
        if sum(len(block.text) for block in blocks if block.kind is not Kind.LINK) > _CARD_TEXT_CHARS:
            return None
        if any(block.is_in_card or (block.kind is Kind.HEADING and ">h1" in block.place) for block in blocks[1:]):
            return None  # A column or a row of the layout, which holds a list or the page's own heading.
        leads = (block.links[0] for block in blocks[:4] if block.kind is Kind.LINK or block.starts_with_link)
        return next(filter(self._is_another_page, leads), None)


def _joined(pieces: Iterable[str]) -> str:
    return " ".join("".join(pieces).split())


def _inner_box(outer: _Box, tag: str, attributes: dict[str, str | None]) -> _Box:
    role = attributes.get("role")
    is_margin = outer.is_margin or (not outer.is_in_content and (tag in MARGIN_TAGS or role in MARGIN_ROLES))
    is_in_content = tag == "main" or role == "main" or outer.is_in_content or (tag in CONTENT_TAGS and not is_margin)
    return _Box(
        (*outer.steps[1 - _PLACE_LEVELS :], _step(tag, attributes.get("class"))),
        _KIND_OF_TAG.get(tag, outer.kind),
        is_margin and not is_in_content,
        is_in_content,
        outer.is_in_sidebar or "sidebar" in (attributes.get("id"), *(attributes.get("class") or "").split()),
        outer.row,
    )


@lru_cache(maxsize=4096)
def _step(tag: str, classes: str | None) -> str:
    """Later classes tend to name the page or the item, as in "post post-12 tag-tea"."""
    return ".".join([tag, *_DIGITS.sub("", classes or "").split()[:2]])
