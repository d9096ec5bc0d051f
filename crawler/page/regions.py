"""Telling a page's main content from its menus, sidebars, footers and widgets, with or without <main>."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode


class Region(IntEnum):
    MAIN = 0  # The first of these three kinds that a page has holds its content.
    CONTENT_WRAPPER = 1
    BODY = 2
    CODE = 3
    ASIDE = 4  # By its tag, so for certain.
    NAMED_AS_ASIDE = 5  # By its class, id or role.
    SITE_HEADER = 6


# For each Region, its elements, each with the number of anchors that come before it.
Regions = list[list[tuple[LexborNode, int]]]

CONTAINERS = ("div", "ul", "ol", "section", "table", "td")
REGION_OF_TAG = {
    "main": Region.MAIN,
    "body": Region.BODY,
    "header": Region.SITE_HEADER,
    **dict.fromkeys(("script", "style", "noscript", "textarea"), Region.CODE),
    **dict.fromkeys(("nav", "aside", "footer", "dialog"), Region.ASIDE),
}
_ASIDE_ROLES = frozenset({"navigation", "complementary", "contentinfo", "banner", "search", "dialog"})
_ASIDE_NAME = re.compile(
    r"(?:(?!(?:has|with|no|is|tag|category)[-_])(?:[a-z]+[-_]){0,2}"
    r"(?:side-?bar|footer|nav(?:bar|igation)?|(?:main|top|side|sub|mega)[-_]?menu|bread-?crumbs?|widget[-_]area"
    r"|related|recent|latest|popular|trending|recommended|random|ads?|advert[a-z]*|cookies?|share|sharing|captcha"
    r"|clock|(?:post|view|hit|visit)s?[-_](?:views|count(?:er)?))(?:[-_][\w-]*)?)|widget|secondary"
)
_HEADER_NAMES = frozenset({"header", "masthead", "site-header", "menu", "top", "topbar", "top-bar"})
_WRAPPER_IDS = frozenset({"content", "main", "main-content"})
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@lru_cache(maxsize=8192)
def region_named(classes: str | None, element_id: str | None, role: str | None) -> Region | None:
    if role == "main":
        return Region.MAIN
    if element_id in _WRAPPER_IDS:
        return Region.CONTENT_WRAPPER
    names = f"{element_id or ''} {classes or ''}"[:300].split()
    if role in _ASIDE_ROLES or any(map(_is_aside_name, names)):
        return Region.NAMED_AS_ASIDE
    return None if _HEADER_NAMES.isdisjoint(names) else Region.SITE_HEADER


@lru_cache(maxsize=4096)
def _is_aside_name(name: str) -> bool:
    return bool(_ASIDE_NAME.fullmatch(_CAMEL_HUMP.sub("-", name).lower()))


class MainContent(NamedTuple):
    text: str = ""
    images: tuple[LexborNode, ...] = ()
    hrefs: tuple[str, ...] = ()


def main_content(regions: Regions, anchor_hrefs: list[str], *, has_images: bool) -> MainContent:
    """Cuts the rest out of the tree, so it comes last."""
    candidates = regions[Region.MAIN] or regions[Region.CONTENT_WRAPPER] or regions[Region.BODY]
    if not candidates:
        return MainContent()
    main, first = candidates[0]
    asides = [each for each in regions[Region.ASIDE] if _is_inside(each[0], main)]
    if candidates is regions[Region.BODY]:
        asides += [each for each in regions[Region.SITE_HEADER] if not _is_in_article(each[0])]
    # A wrapper around the whole page may be named after the sidebar that it makes room for.
    named = [
        each for each in regions[Region.NAMED_AS_ASIDE] if _is_inside(each[0], main) and not each[0].css_first("h1")
    ]

    hrefs = anchor_hrefs[first : len(anchor_hrefs) - _anchors_after(main)]
    for node, at in asides + named:
        count = len(node.css("a"))
        hrefs[at - first : at - first + count] = [""] * count
    for node, _ in asides + named + regions[Region.CODE]:
        node.decompose(recursive=False)
    text = main.text(separator="\n")
    if named and not text.strip():  # Then one of them was the content after all.
        text = "\n".join(node.text(separator="\n") for node, _ in named)
    return MainContent(text, tuple(main.css("img")) if has_images else (), tuple(hrefs))


def _anchors_after(node: LexborNode | None) -> int:
    """Far fewer elements follow the main content than are in it."""
    count = 0
    while node is not None:
        while (following := node.next) is not None:
            node = following
            count += len(node.css("a")) if node.is_element_node else 0
        node = node.parent
    return count


def _is_in_article(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag in ("article", "section")


def _is_inside(node: LexborNode, main: LexborNode) -> bool:
    ancestor, main_id = node.parent, main.mem_id  # Comparing the nodes themselves would serialise them.
    while ancestor is not None and ancestor.mem_id != main_id:
        ancestor = ancestor.parent
    return ancestor is not None
