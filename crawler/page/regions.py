"""What an element is for, judged by its tag, role and usual names."""

import re
from enum import IntEnum
from functools import lru_cache


class Region(IntEnum):
    MAIN = 0
    CONTENT_WRAPPER = 1
    BODY = 2
    CODE = 3  # Its text is not for reading.
    ASIDE = 4  # By its tag, so for certain.
    SURELY_ASIDE = 5  # By a name or role that means little else.
    MAYBE_ASIDE = 6  # By a name that a page's real content may have too, such as `ad-description`.
    HEADER = 7  # Of the site, or of an article.


CONTAINERS = ("div", "p", "span", "ul", "ol", "section", "table", "td")
HEADINGS = ("h2", "h3", "h4")
REGION_OF_TAG = {
    "main": Region.MAIN,
    "body": Region.BODY,
    "header": Region.HEADER,
    **dict.fromkeys(("script", "style", "noscript", "textarea", "label"), Region.CODE),
    **dict.fromkeys(("nav", "aside", "footer", "dialog"), Region.ASIDE),
}
_ASIDE_ROLES = frozenset({"navigation", "complementary", "contentinfo", "banner", "search", "dialog"})
# Names are compared in lower case, with dashes for underscores and humps.
_SURE_NAME = re.compile(
    r"(?:site-|page-|main-)?(?:side-?bar|footer|nav(?:bar|igation)?)(?:-?\d+)?|bread-?crumbs?|copyright|colophon"
    r"|widget-area|secondary|clock|(?:[a-z]+-)*(?:recent|related|popular|latest)-(?:posts|entries|comments)"
)
_LIKELY_NAME = re.compile(
    r"(?!(?:has|with|no|is|tag|category)-)(?:[a-z]+-){0,2}"
    r"(?:side-?bar\d*|footer|nav(?:bar|igation)?|(?:main|top|side|sub|mega)-?menu|related|recent|latest|popular"
    r"|trending|recommended|random|ads?|advert[a-z]*|cookies?|share|sharing|captcha|clock|today"
    r"|(?:post|view|hit|visit)s?-(?:views|count(?:er)?))(?:-[\w-]*)?|widget|views|hits"
)
_HEADER_NAMES = frozenset({"header", "masthead", "site-header", "menu", "top", "topbar", "top-bar"})
_WRAPPER_IDS = frozenset({"content", "main", "main-content"})
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_+")
_WIDGET_HEADING = re.compile(
    r"\s*(?:(?:recent|latest|related|popular|random) (?:posts|articles|news|comments|products)"
    r"|آخرین (?:مطالب|اخبار|نوشته\u200cها|دیدگاه\u200cها)|مطالب (?:مرتبط|اخیر|پربازدید|تصادفی)"
    r"|نوشته\u200cهای (?:تازه|اخیر))[:\s]*",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def region_named(classes: str | None, element_id: str | None, role: str | None) -> Region | None:
    if role == "main":
        return Region.MAIN
    if element_id in _WRAPPER_IDS:
        return Region.CONTENT_WRAPPER
    if role in _ASIDE_ROLES:
        return Region.SURELY_ASIDE
    return min(filter(None, map(_region_of_name, f"{element_id or ''} {classes or ''}"[:300].split())), default=None)


@lru_cache(maxsize=4096)
def _region_of_name(name: str) -> Region | None:
    name = _WORD_BREAK.sub("-", name).lower()
    if _SURE_NAME.fullmatch(name):
        return Region.SURELY_ASIDE
    if _LIKELY_NAME.fullmatch(name):
        return Region.MAYBE_ASIDE
    return Region.HEADER if name in _HEADER_NAMES else None


def heads_a_widget(heading: str) -> bool:
    return bool(_WIDGET_HEADING.fullmatch(heading))
