"""One walk over a page's tree, sorting the elements that matter. A selector query costs as much as all of it."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page.document import read_tree
from crawler.page.facts import Source
from crawler.page.head import Declarations
from crawler.page.main_content import Regions
from crawler.page.regions import CONTAINERS, HEADINGS, REGION_OF_TAG, Region, heads_a_widget, region_named

_UPDATED = frozenset({"updated", "dt-updated"})  # The microformats that blog themes mark a modified date with.


def _tag_ids(*tags: str) -> frozenset[int]:
    tree = LexborHTMLParser("")
    return frozenset(tree.create_node(tag).tag_id for tag in tags)


[_ANCHOR] = _tag_ids("a")
_CONTAINERS = _tag_ids(*CONTAINERS)
_ANY = _tag_ids(
    "a",
    *CONTAINERS,
    *HEADINGS,
    *REGION_OF_TAG,
    "meta",
    "link",
    "title",
    "base",
    "img",
    "area",
    "frame",
    "iframe",
    "video",
    "time",
)


@dataclass(slots=True)
class Markup:
    tree: LexborHTMLParser
    encoding: str
    declared: Declarations = field(default_factory=Declarations)
    base: str | None = None
    images: list[LexborNode] = field(default_factory=list)
    anchor_hrefs: list[str] = field(default_factory=list)  # One for each <a>; empty if it is nofollow.
    other_hrefs: list[str] = field(default_factory=list)  # Of frames and <area>s, and inside <noscript>.
    nofollow_hrefs: list[str] = field(default_factory=list)
    updated_times: list[str] = field(default_factory=list)
    has_scripts: bool = False
    may_hold_structured_data: bool = False
    regions: Regions = field(default_factory=lambda: [[] for _ in Region])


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
            attributes = node.attributes
            if "rel" in attributes and _is_nofollow(node):
                _add_link(node, markup)
                hrefs.append("")
            else:
                hrefs.append(attributes.get("href") or "")
        elif tag_id in _CONTAINERS:
            get = node.attributes.get
            if (region := region_named(get("class"), get("id"), get("role"))) is not None:
                markup.regions[region].append((node, len(hrefs)))
        else:
            _sort(node, markup)
    return markup


def _sort(node: LexborNode, markup: Markup) -> None:
    tag = node.tag
    if tag in REGION_OF_TAG:
        markup.regions[REGION_OF_TAG[tag]].append((node, len(markup.anchor_hrefs)))
    match tag:
        case "h2" | "h3" | "h4":
            if heads_a_widget(node.text()) and (widget := _headed_by(node)):
                markup.regions[Region.MAYBE_ASIDE].append((widget, len(markup.anchor_hrefs)))
        case "meta":
            markup.declared.add_meta(node)
        case "script":
            markup.has_scripts = True
            markup.may_hold_structured_data |= "json" in node.attrs.sget("type").lower()
        case "link":
            markup.declared.add_link_tag(node)
        case "img":
            markup.images.append(node)
        case "area":
            _add_link(node, markup)
        case "frame" | "iframe":
            markup.other_hrefs.append(node.attrs.sget("src"))
            markup.may_hold_structured_data = True
        case "time" if not _UPDATED.isdisjoint(node.attrs.sget("class").split()):
            markup.updated_times.append(node.attrs.sget("datetime"))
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


def _headed_by(heading: LexborNode) -> LexborNode | None:
    """The box that starts with this heading, or else the list that follows it."""
    box = heading.parent
    if box is None or heading.css_first("a"):
        return None
    children = [child for child in box.iter() if child.is_element_node]
    at = [child.mem_id for child in children].index(heading.mem_id)
    if at == 0 and box.tag not in ("body", "main", "article"):
        return box
    return next((child for child in children[at + 1 : at + 2] if child.tag in ("ul", "ol", "div")), None)


def _is_nofollow(link: LexborNode) -> bool:
    return "nofollow" in link.attrs.sget("rel").lower()


def _add_link(link: LexborNode, markup: Markup) -> None:
    (markup.nofollow_hrefs if _is_nofollow(link) else markup.other_hrefs).append(link.attrs.sget("href"))
