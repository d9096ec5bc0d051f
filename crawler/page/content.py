"""A page's main content, and digests of it that ignore what changes by itself."""

import re
from collections.abc import Iterable
from itertools import pairwise
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_intdigest

from crawler.urls.params import ParamFilter

# Raise this when the digests change, so that an upgrade takes new ones without moving every date.
DIGEST_VERSION = 1
SHORT_TEXT_CHARS = 3_000
MAX_PHRASES = 4_000

_NEVER_CONTENT = "script,style,noscript,nav,aside,footer,textarea"
_NAMED = "[role],div[class],div[id],ul[class],ul[id],section[class],section[id],td[class],td[id]"
_FURNITURE_ROLES = frozenset({"navigation", "complementary", "contentinfo", "banner", "search", "dialog"})
_FURNITURE_NAME = re.compile(
    r"(?:^|\s)(?!(?:has|with|no|is)[-_])(?:[a-z]+[-_]){0,2}"
    r"(?:side-?bar|footer|nav(?:bar|igation)?|(?:main|top|side|sub|mega)[-_]?menu|bread-?crumbs?|widget[-_]area"
    r"|related|recent|latest|popular|trending|recommended|random|ads?|advert\w*|cookies?|share|sharing|captcha"
    r"|clock|(?:post|view|hit|visit)s?[-_](?:views|count(?:er)?))(?:[-_]\w+){0,2}(?:\s|$)"
    r"|(?:^|\s)(?:widget|secondary)(?:\s|$)",
    re.IGNORECASE,
)
_SITE_HEADER = "header,#header,.header,#masthead,.site-header,#menu,.menu,#top,.topbar"
_CONTENT_WRAPPERS = ("#content", "#main", "#main-content")

_SECONDS = re.compile(r":\d\d:\d\d(?:[.,]\d+)?")
_CLOCK = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?")
_SELF_CHANGING = re.compile(
    r"\b(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]* ago\b"
    r"|\d+ (?:ثانیه|دقیقه|ساعت|روز|هفته|ماه|سال) (?:پیش|قبل)"
    r"|(?<![\d,.])[\d,.]{1,12}[kKM]? (?:views|بازدید)|(?:بازدید|[Vv]iews) ?: ?[\d,]+"
    r"|(?:ted|red|ded|ilt|ved) in \d[\d.,]* ?m?s[a-z]*"
)
_SELF_CHANGING_HINTS = (" ago", "iews", " in 0.", "پیش", "قبل", "بازدید")
_TOKEN_PARAMETER = re.compile(
    r"(?<=[?&])(?:(?:\w*(?:nonce|token|csrf)\w*|ver|_|t|ts|cb|rand\w*|rnd|time(?:stamp)?|cache\w*|sig\w*|expires)=[^&]*"
    r"|v=[\d.]+(?=&|$)|[^&=]*=(?=[A-Za-z]*\d)[A-Za-z0-9]{16,}(?=&|$)|[\d.]{9,}(?=&|$))",
    re.IGNORECASE,
)
_BUILD_HASH = re.compile(r"(?<=[.-])[0-9a-f]{8,32}(?=\.\w+$)")
_WORD = re.compile(r"[^\W\d_]+")
_SOUNDS_MISSING = re.compile(
    r"not (?:be )?found|n[o']t exist|no such|no longer|n[o']t find|\b404\b|یافت نشد|پیدا نشد|وجود ندارد|غير موجود"
    r"|nicht gefunden|introuvable|no encontrad|não encontrad|не найден|bulunamadı|見つかりません|不存在|未找到",
    re.IGNORECASE,
)
_KNOWN_IDS = ParamFilter()


def main_content(tree: LexborHTMLParser) -> LexborNode | None:
    """The element that holds what the page is about. Menus, sidebars, footers and scripts are cut out of the tree."""
    main = tree.css_first("main") or tree.css_first("[role=main]")
    furniture = []
    if main is None:
        main = next(filter(None, map(tree.css_first, _CONTENT_WRAPPERS)), None)
    if main is None and (main := tree.body) is not None:
        furniture = [node for node in main.css(_SITE_HEADER) if not _is_in_article(node) and node != main]
    if main is None:
        return None
    named = [node for node in main.css(_NAMED) if _is_furniture(node) and node != main]
    # A wrapper around the whole page may be named after the sidebar that it makes room for.
    furniture += [node for node in named if node.css_first("h1,main") is None]
    for node in furniture + main.css(_NEVER_CONTENT):
        node.decompose(recursive=False)
    return main


def _is_in_article(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag in ("article", "section")


def _is_furniture(node: LexborNode) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    return attributes.get("role") in _FURNITURE_ROLES or bool(_FURNITURE_NAME.search(names[:300]))


def digest(data: str | bytes) -> int:
    """63 bits, which SQLite stores as an integer."""
    return xxh3_64_intdigest(data.encode() if isinstance(data, str) else data) >> 1


def text_digest(text: str) -> int:
    """Of text without its spacing, clocks, "3 hours ago" and view counters."""
    if _SECONDS.search(text):
        text = _CLOCK.sub("", text)
    if any(hint in text for hint in _SELF_CHANGING_HINTS):
        text = _SELF_CHANGING.sub("", text)
    return digest(text.encode().translate(None, b" \t\r\n"))


def steady_link(href: str) -> str:
    """An href without the tokens and cache-busters that differ from one load to the next."""
    return _TOKEN_PARAMETER.sub("", _KNOWN_IDS.clean(href[:2048]))


def steady_media(url: str) -> str:
    """A media address without its host, cache-buster and build hash. A script's query may name the file, so stays."""
    path = "/" + url.split("/", 3)[3] if url.startswith(("http://", "https://")) and url.count("/") > 2 else url
    location = path.partition("?")[0]
    is_file = location.lower().endswith((".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg", ".mp4", ".webm"))
    return _BUILD_HASH.sub("", location) if is_file else steady_link(path)


def without_own_path(text: str, path: str) -> str:
    """Error pages often quote the address that was asked for."""
    location = path.partition("?")[0]
    for spelling in (path, unquote(path), location, unquote(location)):
        text = text.replace(spelling, "")
    return text.replace(unquote(location)[1:], "") if len(location) > 4 else text


def sounds_missing(text: str) -> bool:
    return len(text) < 600 and bool(_SOUNDS_MISSING.search(text))


def phrases(text: str, media: Iterable[str]) -> list[int]:
    """Digests of the words, the word pairs within a line, and the media. Digits are ignored."""
    found = dict.fromkeys(media)
    for line in dict.fromkeys(text.lower().split("\n")):
        words = _WORD.findall(line[:100_000])
        found.update(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))
        if len(found) > MAX_PHRASES:
            break
    return [digest(phrase) for phrase in list(found)[:MAX_PHRASES]]
