"""A site map for people. Its only words are the site's own, so it suits a site in any language."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from operator import itemgetter

from crawler.urls.robots import PRODUCT_TOKEN
from crawler.urls.spelling import readable, split_origin
from sitemapper.formats.entry import Entry

GroupedEntries = Sequence[tuple[str, Entry]]  # Each entry with the name of its group, which may be empty.

FIRST_PAGE = "sitemap.html"
_SITE_NAME = re.compile(r" [-|–—·•»:]+ (?!.* [-|–—·•»:]+ ).+$")
_STYLE = """
:root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
body { max-width: 70rem; margin: auto; padding: 1rem 1.25rem 3rem; overflow-wrap: anywhere }
h1 a { color: inherit }
h2 { margin-block: 2rem .75rem; border-bottom: 1px solid #8886 }
ul { columns: 19rem; column-gap: 2rem; padding: 0; list-style: none }
li { break-inside: avoid; padding-block: .25rem }
a:not(:hover) { text-decoration: none }
nav { display: flex; flex-wrap: wrap; gap: .25rem }
nav a { padding: .35rem .8rem; border: 1px solid #8886; border-radius: .3rem }
"""


def html_pages(parts: Iterator[GroupedEntries], site_url: str, title: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each page. With several parts, FIRST_PAGE is their table of contents."""
    part, following = next(parts), next(parts, None)
    direction = _direction([title, *(entry.title or "" for _, entry in part)])
    if following is None:
        yield FIRST_PAGE, _page(title, site_url, direction, _groups(part))
        return
    numbers_by_group: dict[str, list[int]] = {}
    number = 1
    while True:
        for group in dict.fromkeys(group for group, _ in part):
            numbers_by_group.setdefault(group, []).append(number)
        steps = [_link(_name(number - 1), f"‹ {number - 1}")] if number > 1 else []
        steps.append(_link(FIRST_PAGE, "☰"))
        steps += [_link(_name(number + 1), f"{number + 1} ›")] if following else []
        navigation = f"<nav>{''.join(steps)}</nav>\n"
        yield _name(number), _page(title, site_url, direction, navigation + _groups(part) + navigation)
        if following is None:
            break
        part, following, number = following, next(parts, None), number + 1
    contents = "".join(
        f"{_heading(group)}<nav>{''.join(_link(_name(number), str(number)) for number in numbers)}</nav>\n"
        for group, numbers in numbers_by_group.items()
    )
    yield FIRST_PAGE, _page(title, site_url, direction, contents)


def _name(number: int) -> str:
    return f"sitemap-{number:05}.html"


def _page(title: str, site_url: str, direction: str, body: str) -> bytes:
    # noindex keeps the page out of search results, and out of the next crawl's sitemap.
    # By the generator, that crawl knows not to count its links.
    return (
        f'<!doctype html>\n<html dir="{direction}">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta name="generator" content="{PRODUCT_TOKEN}">\n'
        f'<meta name="robots" content="noindex, follow">\n<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n'
        f"<h1>{_link(site_url, _isolated(title))}</h1>\n{body}</html>\n"
    ).encode()


def _groups(part: GroupedEntries) -> str:
    site_name = _shared_ending([entry.title for _, entry in part if entry.title])
    lines = []
    for group, members in groupby(part, key=itemgetter(0)):
        lines.append(f"{_heading(group)}<ul>\n")
        for _, entry in members:
            label = (entry.title or "").removesuffix(site_name) or readable(split_origin(entry.loc)[1])
            lines.append(f"<li>{_link(entry.loc, _isolated(label))}\n")
        lines.append("</ul>\n")
    return "".join(lines)


def _shared_ending(titles: list[str]) -> str:
    """The site's name that most titles end in, such as " | The Tea Shop"."""
    endings = Counter(match[0] for title in titles if (match := _SITE_NAME.search(title)))
    return next((ending for ending, count in endings.items() if count > max(len(titles) / 2, 1)), "")


def _direction(titles: list[str]) -> str:
    """That of most of the letters."""
    kinds = Counter(map(unicodedata.bidirectional, "".join(titles)))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _heading(group: str) -> str:
    return f"<h2>{_isolated(group)}</h2>\n" if group else ""


def _link(url: str, markup: str) -> str:
    return f'<a href="{escape(url)}">{markup}</a>'


def _isolated(text: str) -> str:
    """A Persian title on an English page, or the reverse, keeps its own direction."""
    return f"<bdi>{escape(text)}</bdi>"
