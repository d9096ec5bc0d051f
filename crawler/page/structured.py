"""What a page's structured data says about it: when it changed, its videos, and whether it is an article."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawler.page.clips import OPEN_GRAPH_VIDEO, find_clips
from crawler.page.dates import as_moment, parse_date
from crawler.page.facts import Article, Clip
from crawler.page.items import Item, is_aside, json_ld_items, microdata_items, one_line, scalar, types_of, words
from crawler.page.markup import PUBLISHED_CLASSES, ancestors, classes
from crawler.urls.spelling import identity, resolve, split_origin

_MODIFIED_META = (
    "article:modified_time",
    "og:updated_time",
    "dcterms.modified",
    "dc.date.modified",
    "last-modified",
)
_PUBLISHED_META = ("article:published_time", "og:article:published_time")
TELLING_META = frozenset((*_MODIFIED_META, *_PUBLISHED_META, *OPEN_GRAPH_VIDEO))

_PUBLISHED_TIMES = ", ".join(f"time.{name}, .{name} > time" for name in sorted(PUBLISHED_CLASSES))
_ENTRY_CLASSES = frozenset({"hentry", "h-entry"})
_MOST_ENTRIES = 20  # A post's own time comes before those of the posts that it recommends.

_ARTICLE_TYPE = re.compile(r".*Article|(?:Live)?BlogPosting|Report")
_NEVER_THE_PAGE = re.compile(r"Comment|UserComments|Answer|Review|WebSite|.*Organization|Person|ImageObject|ListItem")
_INDEX_FILE = re.compile(r"/(?:index\.\w+)?(?=\?|$)")
_SEPARATOR = r"(?: [-–—·•»«/]+ | ?(?:\||::) ?)"
_STARTS_WITH_SEPARATOR, _ENDS_WITH_SEPARATOR = re.compile(_SEPARATOR), re.compile(_SEPARATOR + "$")


class Described(NamedTuple):
    modified: date | None = None
    clips: tuple[Clip, ...] = ()
    article: Article | None = None


def describe(
    tree: LexborHTMLParser, meta: Mapping[str, str], *, url: str, base: str, title: str, language: str
) -> Described:
    """`meta` maps the lower-case name of each `<meta>` to its first content; `language` is that of `<html>`."""
    title = one_line(title)
    linked_data = json_ld_items(tree)
    own = _own_items(linked_data, url, base, title)
    modified = _first_date(item.get("dateModified") for item in own) or _first_date(map(meta.get, _MODIFIED_META))
    article = _article(own, tree, meta, title, language)
    if not (modified and article):  # Microdata costs a search of the whole tree.
        own = _own_items(microdata_items(tree), url, base, title)
        modified = modified or _first_date(item.get("dateModified") for item in own)
        article = article or _article(own, tree, meta, title, language) or _entry(tree, url, base, language)
    return Described(modified, find_clips(tree, meta, linked_data, base=base, title=title), article)


def _first_date(values: Iterable[object]) -> date | None:
    return next(filter(None, (parse_date(scalar(value)) for value in values if value)), None)


def _is_article(item: Item) -> bool:
    return any(map(_ARTICLE_TYPE.fullmatch, types_of(item)))


def _own_items(items: list[Item], url: str, base: str, title: str) -> list[Item]:
    """The dated items that describe this page, and not a comment on it or something that it lists."""
    kinds: dict[tuple[object, ...], list[Item]] = {}
    for item in items:
        is_dated = "dateModified" in item or "datePublished" in item
        if is_dated and not any(map(_NEVER_THE_PAGE.fullmatch, types_of(item))):
            # Microdata outside any item gives each date an untyped item of its own.
            kind = ("Article",) if _is_article(item) else tuple(types_of(item)) or ("dateModified" in item,)
            kinds.setdefault(kind, []).append(item)
    own = []
    for rivals in kinds.values():
        # Two plug-ins may each describe the same article.
        alone = len(rivals) == 1 or len({_headline(item) or id(item) for item in rivals}) == 1
        for item in rivals:
            hrefs = [scalar(item.get(name), "@id", "url") for name in ("url", "mainEntityOfPage")]
            places = {_place(href, base) for href in hrefs if href}
            headline = _headline(item)
            titled = headline and (headline == title or _beside(headline, title))
            if titled or (_place(url, base) in places if places else alone):
                own.append(item)
    return sorted(own, key=_is_article, reverse=True)


def _place(href: str, base: str) -> str | None:
    # Without the origin, since a staging copy names the public site.
    url = resolve(href, base)
    return url and _INDEX_FILE.sub("", identity(split_origin(url)[1]))


def _headline(item: Item) -> str:
    return words(item.get("headline") or item.get("name"))


def _article(
    own: list[Item], tree: LexborHTMLParser, meta: Mapping[str, str], title: str, language: str
) -> Article | None:
    articles = [item for item in own if _is_article(item)]
    kind = meta.get("og:type", "").strip().lower()
    published = _first_date(item.get("datePublished") for item in articles)
    if not published and (articles or "article" in (kind or "article")):
        published = _first_date(map(meta.get, _PUBLISHED_META))
    if not published and "article" in kind:
        published = _first_date(item.get("datePublished") for item in own)
    if not published:
        return None
    item = articles[0] if articles else {}
    site_names = (words(item.get("publisher")), words(meta.get("og:site_name")), words(meta.get("application-name")))
    headline = _headline(item) or one_line(meta.get("og:title", "")) or title
    bare = next((rest for name in site_names if name and (rest := _beside(name, headline))), "")
    if not bare and (headline == title or not _headline(item)):
        bare = _without_unknown_site(headline, tree)
    spoken = scalar(item.get("inLanguage"), "alternateName", "name")
    if not re.match(r"[A-Za-z]{2,3}(?:$|[-_])", spoken):  # Some write `English`.
        spoken = one_line(language or meta.get("og:locale") or meta.get("content-language", ""))
    return Article(bare or headline, as_moment(published), spoken) if headline else None


def _entry(tree: LexborHTMLParser, url: str, base: str, language: str) -> Article | None:
    """A blog theme's post. A list shows such times too, but its entries are headed by a link or a lesser heading."""
    is_a_post = tree.css_first("body.single-post") is not None  # WordPress's block themes mark no entry but a list's.
    for time in tree.css(_PUBLISHED_TIMES)[:_MOST_ENTRIES]:
        around = (time, *ancestors(time))
        entries = (node for node in around if node.tag == "article" or not _ENTRY_CLASSES.isdisjoint(classes(node)))
        entry = next(entries, None) or (tree.css_first("main") or tree.body if is_a_post else None)
        heading = entry.css_first("h1") if entry and not is_aside(entry) else None
        if not heading or not (headline := one_line(heading.text())):
            continue
        link = heading.css_first("a[href]") or heading.parent
        href = link.attrs.sget("href") if link else ""
        published = parse_date(time.attrs.sget("datetime"))
        if published and (not href or _place(href, base) == _place(url, base)):
            return Article(headline, as_moment(published), one_line(language))
    return None


def without_name(headline: str, name: str) -> str:
    """Less the site's name, if that is at one end of it."""
    return _beside(name, headline) or headline


def _without_unknown_site(title: str, tree: LexborHTMLParser) -> str:
    own = tree.css_first("article h1") or tree.css_first("main h1")
    heading = own or tree.css_first("h1")
    text = one_line(heading.text()) if heading else ""
    # Outside the content, a shorter heading may be the site's logo.
    if text == title or (text and (rest := _beside(text, title)) and (own or len(rest) <= len(text))):
        return text
    return max(title.split(" | "), key=len)


def _beside(part: str, title: str) -> str:
    """The rest of `title`, if `part` is at one end of it and a separator stands between them; else nothing."""
    part, size = part.lower(), len(part)
    if title[-size:].lower() == part and (separator := _ENDS_WITH_SEPARATOR.search(title[:-size])):
        return title[: separator.start()]
    if title[:size].lower() == part and (separator := _STARTS_WITH_SEPARATOR.match(title, size)):
        return title[separator.end() :]
    return ""
