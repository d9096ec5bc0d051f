"""A page as a list of blocks: the text of each block-level element, with its place in the tree."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from selectolax.lexbor import LexborNode

from crawler.page.addresses import is_another_page, media_path
from crawler.page.facts import Block, Kind
from crawler.page.images import image_source, without_proxy
from crawler.page.links import Resolver
from crawler.page.markup import CONTENT_TAGS, MARGIN_ROLES, MARGIN_TAGS, Markup
from crawler.urls.relations import location
from crawler.urls.spelling import identity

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


class _Place(Struct, frozen=True, cache_hash=True):
    """Where a block-level element stands."""

    steps: tuple[str, ...] = ()
    kind: Kind = Kind.TEXT
    is_margin: bool = False
    is_in_content: bool = False
    is_in_sidebar: bool = False


class _Box(Struct):
    """A block-level element whose text is being gathered."""

    place: _Place
    row: str
    pieces: list[tuple[str, str | None]]  # Text, and the link that it is in.


def read_blocks(markup: Markup, resolver: Resolver, path: str, ignored: Iterable[str] = ()) -> list[Block]:
    """`ignored` are CSS selectors of elements to leave out. A breadcrumb is always left out."""
    tree = markup.tree
    left_out = [*filter(_is_breadcrumb, tree.css(_BREADCRUMB)), *(node for each in ignored for node in tree.css(each))]
    reader = _Reader(resolver, identity(path), {node.mem_id for node in left_out})
    if markup.title:
        reader.blocks.append(Block(Kind.TITLE, "title", markup.title))
    if tree.root:
        reader.read(tree.root, _Box(_Place(), "", []), None, 0)
    return reader.blocks


def _is_breadcrumb(node: LexborNode) -> bool:
    """A class such as `has-breadcrumb` may be on a box that holds the content too."""
    if node.tag in ("html", "body") or any(each.mem_id != node.mem_id for each in node.css("h1, h2, p, table, img")):
        return False
    return len(node.text(strip=True)) < _BREADCRUMB_CHARS


class _Reader:
    def __init__(self, resolver: Resolver, key: str, ignored: set[int]) -> None:
        self.blocks: list[Block] = []
        self._resolver, self._key, self._ignored = resolver, key, ignored
        self._links: dict[str, str | None] = {}  # By href.
        self._other_pages: set[str] = set()  # Those of the links that lead to one.

    def read(self, parent: LexborNode, box: _Box, link: str | None, nesting: int) -> None:
        """Reads the children of `parent`, which is `box` or an inline element in it."""
        blocks, pieces = self.blocks, box.pieces
        children: list[tuple[str, int, int]] = []  # Each one's step, and where its blocks start and end.
        for node in parent.iter(include_text=True):
            if (text := node.text_content) is not None:
                if pieces or link or not text.isspace():
                    pieces.append((text, link))
            elif (tag := node.tag or "") in _UNSEEN or (self._ignored and node.mem_id in self._ignored):
                pass
            elif nesting > _MAX_NESTING or len(blocks) > MAX_BLOCKS:
                pieces.append((node.text(), link))
            else:
                if pieces and tag not in _INLINE:
                    self._flush(box)
                start = len(blocks)
                step = self._element(node, tag, box, link, nesting + 1)
                if len(blocks) > start:
                    children.append((step, start, len(blocks)))
        if len(children) > 1:
            self._mark_cards(children)

    def _element(self, node: LexborNode, tag: str, box: _Box, link: str | None, nesting: int) -> str:
        attributes = node.attributes
        get = attributes.get
        if tag == "time" and (moment := get("datetime")):
            box.pieces.append((moment, link))  # It stays the same while "3 days ago" does not.
        elif tag in _INLINE:
            self.read(node, box, self._link(href) if tag == "a" and (href := get("href")) else link, nesting)
        elif tag == "area":
            if target := self._link(get("href") or ""):
                self._add(box, Kind.LINK, "", {target: get("alt") or ""})
        elif tag in ("input", "select", "textarea"):
            sort = (get("type") or "text").lower() if tag == "input" else tag
            if sort not in _NOT_FOR_TYPING and "disabled" not in attributes:
                self._add(box, Kind.FIELD, f"{sort} {get('name') or ''}")
        elif tag in _EMBEDDED:
            self._embedded(node, tag, box, link)
        elif tag != "br":
            inner = _Box(_inner_place(box.place, tag, get("class"), get("role"), get("id") == "sidebar"), box.row, [])
            if tag == "tr" and (first := next(node.iter(), None)):
                inner.row = " ".join(first.text()[:80].split())
            self.read(node, inner, link, nesting)
            if inner.pieces:
                self._flush(inner)
            return inner.place.steps[-1]
        return tag

    def _link(self, href: str) -> str | None:
        """The key of a URL on the site, or an address elsewhere."""
        if href in self._links:
            return self._links[href]
        address, mark, _ = href.partition("#")
        if path := self._resolver.path(address):
            key = identity(path)
            # A post's link to itself, as in ?post=7#p7, leads into this page.
            link: str | None = self._key if mark and location(key) == location(self._key) else key
        elif address.lower().startswith(("mailto:", "tel:")):
            link = address
        else:
            link = self._resolver.url(address) if address else None
        if link and is_another_page(link, self._key):
            self._other_pages.add(link)
        self._links[href] = link
        return link

    def _embedded(self, node: LexborNode, tag: str, box: _Box, link: str | None) -> None:
        source, scope = image_source(node) if tag == "img" else node.attrs.get("src"), self._resolver.scope
        url = source and self._resolver.url(source)
        address = media_path(scope.params.clean(without_proxy(url, scope))) if url else ""
        if link in self._other_pages:
            self._add(box, Kind.LINK, "", {link: ""}).image = address  # Another page's thumbnail.
        elif tag in ("iframe", "frame") and address:
            self._add(box, Kind.FRAME, address).place += ">iframe"
        elif address:
            block = self._add(box, Kind.MEDIA, address)
            block.image = address
            block.place += ">img"  # Or a counter beside it would make it noise.
        for child in node.iter() if tag in ("video", "audio") else ():
            self._embedded(child, "source", box, link)

    def _flush(self, box: _Box) -> None:
        """Makes a block of the text gathered so far."""
        pieces, kind, text = box.pieces.copy(), box.place.kind, ""
        box.pieces.clear()
        linked: dict[str, list[str]] = {}
        for piece, link in pieces:
            text += piece
            # A heading may link to its own page. So may a menu's entry or the site's name, and they stay links.
            if link and (link != self._key or kind is not Kind.HEADING or link == self._resolver.scope.folder):
                linked.setdefault(link, []).append(piece)
        if not (text := " ".join(text.split())):
            return
        if not linked:
            self._add(box, kind, text).unlinked_text = text
            return
        links = {link: _joined(words) for link, words in linked.items()}
        leads_to_pages = self._key in links or not self._other_pages.isdisjoint(links)
        if leads_to_pages and _BESIDE_A_LINK.fullmatch("".join([piece for piece, link in pieces if link not in links])):
            for link, words in links.items():
                self._add(box, Kind.LINK, words, {link: words})
        else:
            block = self._add(box, kind, text, links)
            block.starts_with_link = next(link for piece, link in pieces if piece.strip()) in links
            block.unlinked_text = _joined([piece for piece, link in pieces if link not in links or link[0] != "/"])

    def _add(self, box: _Box, kind: Kind, text: str, links: dict[str, str] | None = None) -> Block:
        """`links` has each one's words."""
        block = Block(kind, ">".join(box.place.steps), text)
        block.row, block.is_margin, block.is_in_sidebar = box.row, box.place.is_margin, box.place.is_in_sidebar
        if links:
            block.links, block.link_words = tuple(links), tuple(links.values())
        self.blocks.append(block)
        return block

    def _mark_cards(self, children: list[tuple[str, int, int]]) -> None:
        """Like siblings that each say a little about another page are the cards of a list."""
        siblings: dict[str, list[tuple[int, int]]] = {}
        previous = ""
        for step, start, end in children:
            if step.startswith("dd") and previous.startswith("dt"):  # A term and its description are one card.
                siblings[previous][-1] = siblings[previous][-1][0], end
            else:
                previous = step.partition(".")[0] if step.startswith(("tr", "li", "dt")) else step
                siblings.setdefault(previous, []).append((start, end))
        for step, spans in siblings.items():
            least = 2 if step.startswith(("tr", "li", "dt", "article")) else 3  # Two boxes may be a toolbar.
            if len(spans) < least:
                continue
            cards = [(subject, start, end) for start, end in spans if (subject := self._subject(start, end))]
            if 2 * len(cards) >= len(spans) and len({subject for subject, _, _ in cards}) >= least:
                for subject, start, end in cards:
                    for block in self.blocks[start:end]:
                        block.is_in_card, block.row = True, subject

    def _subject(self, start: int, end: int) -> str | None:
        """The other page that these blocks are about, if they are few and short."""
        if end - start > 40:
            return None
        blocks = self.blocks[start:end]
        leads = [block.links[0] for block in blocks[:4] if block.starts_with_link or block.kind is Kind.LINK]
        if not leads or sum([len(block.text) for block in blocks if block.kind is not Kind.LINK]) > _CARD_TEXT_CHARS:
            return None
        if any(block.is_in_card or (block.kind is Kind.HEADING and ">h1" in block.place) for block in blocks[1:]):
            return None  # A column or a row of the layout, which holds a list or the page's own heading.
        return next(filter(self._other_pages.__contains__, leads), None)


def _joined(pieces: list[str]) -> str:
    return " ".join("".join(pieces).split())


@lru_cache(maxsize=4096)
def _inner_place(outer: _Place, tag: str, classes: str | None, role: str | None, has_sidebar_id: bool) -> _Place:
    if tag in ("html", "body", "tbody"):  # The first two name the page in their classes, and every table has the last.
        return outer if outer.steps else _Place((tag,))
    is_main = "main" in (tag, role)
    is_margin = outer.is_margin or (not outer.is_in_content and (tag in MARGIN_TAGS or role in MARGIN_ROLES))
    is_in_content = is_main or outer.is_in_content or (tag in CONTENT_TAGS and not is_margin)
    # Later classes tend to name the page or the item, as in "post post-12 tag-tea".
    step = ".".join([tag, *_DIGITS.sub("", classes or "").split()[:2]])
    return _Place(
        (*outer.steps[1 - _PLACE_LEVELS :], step),
        _KIND_OF_TAG.get(tag, outer.kind),
        is_margin and not is_in_content,
        is_in_content,
        not is_main and (outer.is_in_sidebar or has_sidebar_id or "sidebar" in (classes or "").split()),
    )
