"""One walk over a page's tree, sorting the elements that matter. A selector query costs as much as all of it."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page.document import read_tree
from crawler.page.facts import Source
from crawler.page.head import Declarations

# The little that we assume of any theme: outside its main content, these are a page's margins.
MARGIN_TAGS = frozenset({"nav", "aside", "footer", "dialog"})
MARGIN_ROLES = frozenset({"navigation", "complementary", "contentinfo", "search", "dialog"})
CONTENT_TAGS = frozenset({"main", "article"})

_UPDATED = frozenset({"updated", "dt-updated"})  # The microformats that blog themes mark a modified date with.
PUBLISHED_CLASSES = frozenset({"published", "dt-published", "wp-block-post-date"})  # On a <time>, or around it.


def _tag_ids(*tags: str) -> frozenset[int]:
    tree = LexborHTMLParser("")
    return frozenset(tree.create_node(tag).tag_id for tag in tags)


[_ANCHOR] = _tag_ids("a")
_ANY = _tag_ids(
    *MARGIN_TAGS,
    *("a", "meta", "link", "title", "base", "img", "area", "frame", "iframe", "video", "time", "input"),
    *("script", "style", "noscript", "textarea"),
)


@dataclass(slots=True)
class Markup:
    tree: LexborHTMLParser
    encoding: str
    declared: Declarations = field(default_factory=Declarations)
    base: str | None = None
    images: list[LexborNode] = field(default_factory=list)
    anchor_hrefs: list[str] = field(default_factory=list)  # Of <a> and <area>, also inside <noscript>.
    frame_sources: list[str] = field(default_factory=list)
    nofollow_hrefs: list[str] = field(default_factory=list)
    updated_times: list[str] = field(default_factory=list)
    has_scripts: bool = False
    asks_for_password: bool = False
    may_hold_structured_data: bool = False
    margins: list[LexborNode] = field(default_factory=list)
    code: list[LexborNode] = field(default_factory=list)  # Elements whose text is not for reading.


def read_markup(source: Source) -> Markup:
    tree, encoding = read_tree(source)
    markup = Markup(tree, encoding)
    for name, value in source.headers:
        markup.declared.add_header(name, value)
    hrefs = markup.anchor_hrefs
    for node in tree.root.traverse() if tree.root else ():
        if (tag_id := node.tag_id) not in _ANY:
            continue
        if tag_id == _ANCHOR:
            attributes = node.attrs
            if "rel" in attributes:
                _add_link(node, markup)
            else:
                hrefs.append(attributes.get("href") or "")
        else:
            _sort(node, markup)
    return markup


def _sort(node: LexborNode, markup: Markup) -> None:
    tag = node.tag
    if tag in ("script", "style", "noscript", "textarea"):
        markup.code.append(node)
    match tag:
        case _ if tag in MARGIN_TAGS and _is_margin(node):
            markup.margins.append(node)
        case "meta":
            markup.declared.add_meta(node)
        case "script":
            markup.has_scripts = True
            markup.may_hold_structured_data |= "json" in node.attrs.sget("type").lower()
            markup.may_hold_structured_data |= "aparat.com/" in node.attrs.sget("src")
        case "link":
            markup.declared.add_link_tag(node)
        case "img":
            markup.images.append(node)
        case "area":
            _add_link(node, markup)
        case "frame" | "iframe":
            markup.frame_sources.append(node.attrs.sget("src"))
            markup.may_hold_structured_data = True
        case "time":
            classes = node.attrs.sget("class").split()
            if not _UPDATED.isdisjoint(classes):
                markup.updated_times.append(node.attrs.sget("datetime"))
            around = node.parent.attrs.sget("class").split() if node.parent else ()
            markup.may_hold_structured_data |= not PUBLISHED_CLASSES.isdisjoint([*classes, *around])
        case "input":
            markup.asks_for_password |= node.attrs.sget("type").lower() == "password"
        case "video":
            markup.may_hold_structured_data = True
        case "noscript" if "<a" in (fallback := node.text()) or "<img" in fallback:
            inner = LexborHTMLParser(fallback)
            markup.images += inner.tags("img")
            for anchor in inner.tags("a"):
                _add_link(anchor, markup)
        case "base":
            markup.base = markup.base or node.attrs.sget("href")
        case "title":
            markup.declared.add_title(node)


def _is_margin(node: LexborNode) -> bool:
    ancestor = node.parent
    while ancestor is not None and ancestor.tag not in CONTENT_TAGS:
        ancestor = ancestor.parent
    return ancestor is None


def _add_link(link: LexborNode, markup: Markup) -> None:
    is_nofollow = "nofollow" in link.attrs.sget("rel").lower()
    (markup.nofollow_hrefs if is_nofollow else markup.anchor_hrefs).append(link.attrs.sget("href"))
