"""Telling a page's main content from its menus, sidebars, footers and widgets, with or without <main>."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.page.regions import Region

Placed = tuple[LexborNode, int]  # An element, and the number of anchors that come before it.
Regions = list[list[Placed]]  # By Region.

_MENU_LINKS = 3


class MainContent(NamedTuple):
    text: str = ""
    images: tuple[LexborNode, ...] = ()
    hrefs: tuple[str, ...] = ()


def main_content(regions: Regions, anchor_hrefs: list[str], *, has_images: bool) -> MainContent:
    """Cuts the rest out of the tree, so it comes last."""
    if not regions[Region.BODY]:
        return MainContent()
    marked = _fullest(regions[Region.MAIN])
    main, first = marked or _fullest(regions[Region.CONTENT_WRAPPER], needs="h1,h2,h3,p") or regions[Region.BODY][0]

    def inside(region: Region) -> list[Placed]:
        return [each for each in regions[region] if _is_inside(each[0], main)]

    asides, sure, maybe = inside(Region.ASIDE), inside(Region.SURELY_ASIDE), inside(Region.MAYBE_ASIDE)
    if not marked:
        maybe += [each for each in inside(Region.HEADER) if _may_be_site_header(each[0], main)]
    hrefs = anchor_hrefs[first : len(anchor_hrefs) - _anchors_after(main)]
    spans = {node.mem_id: slice(at - first, at - first + len(node.css("a"))) for node, at in asides + sure + maybe}
    for node, _ in asides + sure + maybe + regions[Region.CODE]:
        node.decompose(recursive=False)

    parts, text = [main], main.text(separator="\n")
    if (sure or maybe) and (mistaken := _content_after_all(sure, maybe, _size(text))):
        parts.append(mistaken)
        text += "\n" + mistaken.text(separator="\n")
        spans.pop(mistaken.mem_id)
    for span in spans.values():
        hrefs[span] = [""] * (span.stop - span.start)
    images = tuple(image for node in parts for image in node.css("img")) if has_images else ()
    return MainContent(text, images, tuple(hrefs))


def _fullest(candidates: list[Placed], needs: str | None = None) -> Placed | None:
    """An empty one is only the target of a "skip to content" link."""
    usable = [each for each in candidates if each[0].first_child and (not needs or each[0].css_first(needs))]
    return max(usable, key=lambda each: len(each[0].text())) if len(usable) > 1 else next(iter(usable), None)


def _content_after_all(sure: list[Placed], maybe: list[Placed], rest: int) -> LexborNode | None:
    """The region that far outweighs the rest of the text. Menus and widgets are mostly links, so those do not weigh."""

    def prose(node: LexborNode) -> int:
        return _size(node.text()) - sum(_size(link.text()) for link in node.css("a"))

    regions = [node for node, _ in maybe] + [node for node, _ in sure if not rest or node.css_first("h1,article")]
    heaviest = max((node for node in regions if _size(node.text()) > 2 * rest), key=prose, default=None)
    return heaviest if heaviest and (not rest or prose(heaviest) > 2 * rest) else None


def _size(text: str) -> int:
    return len("".join(text.split()))


def _may_be_site_header(node: LexborNode, main: LexborNode) -> bool:
    parent = node.parent
    if parent is None or parent.tag in ("article", "section"):
        return False
    return parent.mem_id == main.mem_id or not node.css_first("h1") or len(node.css("a")) >= _MENU_LINKS


def _anchors_after(node: LexborNode | None) -> int:
    """Far fewer elements follow the main content than are in it."""
    count = 0
    while node is not None:
        while (following := node.next) is not None:
            node = following
            count += len(node.css("a")) if node.is_element_node else 0
        node = node.parent
    return count


def _is_inside(node: LexborNode, main: LexborNode) -> bool:
    ancestor, main_id = node.parent, main.mem_id  # Comparing the nodes themselves would serialise them.
    while ancestor is not None and ancestor.mem_id != main_id:
        ancestor = ancestor.parent
    return ancestor is not None
