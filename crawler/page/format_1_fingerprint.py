"""The fingerprint that format 1 of the state kept of a page, in place of its HTML.

The first crawl after a migration takes it once more, to see an edit made since. Nothing else uses this module. It must
give exactly what version 1.0 gave, so it never changes, and goes when format 1 is no longer migrated.
"""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

import webencodings
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from crawler.page.digests import digest
from crawler.page.facts import Clip, Source
from crawler.page.links import absolute
from crawler.urls.params import ParamFilter

Placed = tuple[LexborNode, int]  # An element, and the number of anchors that come before it.


def document_fingerprint(size: str, etag: str, last_modified: str | None) -> int:
    if size.isdecimal() and (not etag or ":" in etag or f"{int(size):x}" in re.split(r'["-]', etag)):
        return digest(size)
    return digest(ascii((size, etag or last_modified)))


def page_fingerprint(source: Source, origin: str, clips: Iterable[Clip]) -> int:
    charset = source.charset if source.charset and webencodings.lookup(source.charset) else None
    html = webencodings.decode(source.body, charset)[0] if charset else source.body
    tree = LexborHTMLParser(html, encoding=True, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    title = next((words for node in tree.css("head > title") if (words := node.text()[:1200].split())), [])
    base = next(filter(None, (node.attrs.sget("href") for node in tree.tags("base"))), "")
    base = (base and absolute(base, source.url)) or source.url
    text, images, hrefs = _main_content(*_regions(tree))
    encoding = _query_encoding(source.charset or next(filter(None, map(_declared_charset, tree.tags("meta"))), None))
    sources = filter(None, map(_image_source, images))
    urls = dict.fromkeys(filter(None, (absolute(href, base, encoding) for href in sources)))
    media = map(_steady_media, [*list(urls)[:1000], *(clip.media or clip.player for clip in clips)])
    look = digest(_steady_text(f"{' '.join(title)[:300]}\n{text.strip()}") + " ".join(media).encode())
    links = re.sub(r"#.*", "", "\n".join(filter(None, hrefs)))
    if "?" in links or ";" in links or "/(" in links:
        links = "\n".join(map(_steady_link, links.split("\n")))
    return digest(f"{look} {links.replace(origin, '')}")


def _declared_charset(meta: LexborNode) -> str | None:
    get = meta.attributes.get
    name = (get("name") or get("property") or get("itemprop") or get("http-equiv") or "").strip().lower()
    return (get("content") or "").lower().partition("charset=")[2] if name == "content-type" else get("charset")


def _query_encoding(charset: str | None) -> str:
    encoding = webencodings.lookup(charset) if charset else None
    if encoding is None or encoding.name.startswith(("utf-", "replacement", "x-user")):
        return "utf-8"
    return str(encoding.codec_info.name)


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


def _regions(tree: LexborHTMLParser) -> tuple[list[list[Placed]], list[str]]:
    regions: list[list[Placed]] = [[] for _ in Region]
    hrefs: list[str] = []
    for node in tree.root.traverse() if tree.root else ():
        tag = node.tag
        if tag == "a":
            hrefs.append("" if "nofollow" in node.attrs.sget("rel").lower() else node.attrs.sget("href"))
        elif tag in CONTAINERS:
            get = node.attributes.get
            if (region := _region_named(get("class"), get("id"), get("role"))) is not None:
                regions[region].append((node, len(hrefs)))
        elif tag in REGION_OF_TAG:
            regions[REGION_OF_TAG[tag]].append((node, len(hrefs)))
        elif tag in ("h2", "h3", "h4") and _WIDGET_HEADING.fullmatch(node.text()) and (widget := _headed_by(node)):
            regions[Region.MAYBE_ASIDE].append((widget, len(hrefs)))
    return regions, hrefs


@lru_cache(maxsize=8192)
def _region_named(classes: str | None, element_id: str | None, role: str | None) -> Region | None:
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


def _headed_by(heading: LexborNode) -> LexborNode | None:
    box = heading.parent
    if box is None or heading.css_first("a"):
        return None
    is_first = next(child for child in box.iter() if child.is_element_node).mem_id == heading.mem_id
    if is_first and box.tag not in ("body", "main", "article"):
        return box
    following = heading.next
    while following is not None and not following.is_element_node:
        following = following.next
    return following if following is not None and following.tag in ("ul", "ol", "div") else None


def _main_content(regions: list[list[Placed]], anchor_hrefs: list[str]) -> tuple[str, list[LexborNode], list[str]]:
    if not regions[Region.BODY]:
        return "", [], []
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
    return text, [image for node in parts for image in node.css("img")], hrefs


def _fullest(candidates: list[Placed], needs: str | None = None) -> Placed | None:
    usable = [each for each in candidates if each[0].first_child and (not needs or each[0].css_first(needs))]
    return max(usable, key=lambda each: len(each[0].text())) if len(usable) > 1 else next(iter(usable), None)


def _content_after_all(sure: list[Placed], maybe: list[Placed], rest: int) -> LexborNode | None:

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
    return parent.mem_id == main.mem_id or not node.css_first("h1") or len(node.css("a")) >= 3


def _anchors_after(node: LexborNode | None) -> int:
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


_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo", "data-url")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+(?=\s|$)|\s+(\d+(?:\.\d+)?)?[^,]*|$)")
_PIXEL_SIZES = frozenset({"0", "1", "0px", "1px"})
_PIXEL_STYLE = re.compile(r"(?<![\w-])width\s*:\s*[01](?:px)?\s*(?:;|$)")


def _image_source(image: LexborNode) -> str | None:
    attributes = image.attributes
    lazy = next(filter(_is_address, map(attributes.get, _LAZY_SOURCES)), None)
    if lazy:
        return lazy
    if _is_pixel(attributes):
        return None
    source = attributes.get("src")
    if _is_address(source) and "data-srcset" not in attributes:
        return source
    parent = image.parent
    choices = [attributes]
    if parent is not None and parent.tag == "picture":
        choices += [node.attributes for node in parent.css("source")]
    return next(filter(_is_address, (_largest(choice.get(name)) for choice in choices for name in _SOURCE_SETS)), None)


def _is_address(value: str | None) -> bool:
    return bool(value and value.strip() and not value.lstrip().lower().startswith(("data:", "#", "{{")))


def _is_pixel(attributes: dict[str, str | None]) -> bool:
    sizes = {attributes.get("width"), attributes.get("height")} - {None}
    return (bool(sizes) and sizes <= _PIXEL_SIZES) or bool(_PIXEL_STYLE.search(attributes.get("style") or ""))


def _largest(srcset: str | None) -> str | None:
    candidates = _CANDIDATE.findall(srcset or "")
    return max(candidates, key=lambda candidate: float(candidate[1] or 1))[0] if candidates else None


_SELF_CHANGING = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?"
    r"|\b(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]* ago\b"
    r"|\d+ (?:ثانیه|دقیقه|ساعت|روز|هفته|ماه|سال) (?:پیش|قبل)"
    r"|\d[\d,.]*[kKM]? (?:views|بازدید)|(?:بازدید|[Vv]iews|Hits) ?: ?[\d,]+|(?<=©) ?(?:\d{4} ?[-–] ?)?\d{4}"
    r"|(?:ted|red|ded|ilt|ved) in \d[\d.,]* ?m?s[a-z]*"
)
_LATIN_HINTS = [
    re.compile(hint)
    for hint in (rb"go\b(?<= ago)", b"ws(?<=iews)", b"Hits:", "©".encode(), rb"0\.(?<= in 0\.)", rb":\d\d:")
]
_PERSIAN_HINTS = [re.compile(hint.encode()) for hint in ("پیش", "قبل", "بازدید", ":....:")]
_TOKEN_PARAMETER = re.compile(
    r"(?<=[?&])(?:(?:\w*(?:nonce|token|csrf)\w*|ver|_|t|ts|cb|rand\w*|rnd|time(?:stamp)?|cache\w*|sig\w*|expires)=[^&]*"
    r"|v=[\d.]+(?=&|$)|[^&=]*=(?=[A-Za-z]*\d)[A-Za-z0-9]{16,}(?=&|$)|[\d.]{9,}(?=&|$))",
    re.IGNORECASE,
)
_BUILD_HASH = re.compile(r"(?<=[.-])(?=\d*[a-f])[0-9a-f]{8,32}(?=\.\w+$)")
_MEDIA_FILES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg", ".mp4", ".webm")
_KNOWN_IDS = ParamFilter()


def _steady_text(text: str) -> bytes:
    data = text.encode()
    hints = _LATIN_HINTS + _PERSIAN_HINTS if b"\xd8" in data or b"\xdb" in data else _LATIN_HINTS
    # The full expression is slow, so it runs only on the lines where a quick search finds a sign of it.
    places = sorted(match.start() for hint in hints for match in hint.finditer(data))
    pieces: list[bytes] = []
    done = 0
    for place in places:
        if place >= done:
            start, end = data.rfind(b"\n", done, place) + 1 or done, (data.find(b"\n", place) + 1) or len(data)
            line = data[start:end]
            is_label = len(line.strip()) < 250
            pieces += data[done:start], _SELF_CHANGING.sub("", line.strip().decode()).encode() if is_label else line
            done = end
    return b"".join([*pieces, data[done:]]).translate(None, b" \t\r\n")


def _steady_link(href: str) -> str:
    location, _, query = href[:2048].partition("?")
    # Pair by pair, because today's filter would also drop one that is repeated.
    kept = "&".join(pair for pair in query.split("&") if _KNOWN_IDS.clean("?" + pair))
    href = _KNOWN_IDS.clean(location) + ("?" + kept if kept else "")
    return _TOKEN_PARAMETER.sub("", href) if "?" in href else href


def _steady_media(url: str) -> str:
    path = url.partition("://")[2].partition("/")[2]
    location = path.partition("?")[0]
    return _BUILD_HASH.sub("", location) if location.lower().endswith(_MEDIA_FILES) else _steady_link(path)
