"""A site map for people. Its only words are the site's own, so it suits a site in any language."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from crawler.urls.robots import PRODUCT_TOKEN
from crawler.urls.spelling import readable, split_origin
from sitemapper.formats.entry import Entry

FIRST_PAGE = "sitemap.html"
_SITE_NAME = re.compile(r" [-|–—·•»:]+ (?!.* [-|–—·•»:]+ ).+$")
# Unicode puts the letters that only Persian has after the Arabic ones, and has two forms of some.
_PERSIAN = "ابپتثجچحخدذرزژسشصضطظعغفقکگلمنوهی"
_ALPHABET = {ord(letter): 0xE000 + place for place, letter in enumerate(_PERSIAN)}
_ALPHABET |= {ord(arabic): _ALPHABET[ord(persian)] for arabic, persian in ("كک", "يی", "ىی", "ةه")}
_STYLE = """
:root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
body { max-width: 70rem; margin: auto; padding: 1rem 1.25rem 3rem; overflow-wrap: anywhere }
a { color: light-dark(#1a56b0, #8db8f7) }
:is(h1, h2) a { color: inherit }
h2 { margin-block: 2rem .75rem; border-bottom: 1px solid #8886 }
small { display: block; opacity: .75 }
ul { columns: 19rem; column-gap: 2rem; padding: 0; list-style: none }
li { break-inside: avoid; padding-block: .25rem }
a:not(:hover) { text-decoration: none }
nav { display: flex; flex-wrap: wrap; gap: .25rem }
nav a { padding: .35rem .8rem; border: 1px solid #8886; border-radius: .3rem }
"""


class Group(NamedTuple):
    """A section or a folder. The pages at the top level are in a group with no name."""

    name: str
    front_page: Entry | None = None

    @property
    def title(self) -> str:
        """Its front page's, or else its name as words: `help-centre` gives "Help centre"."""
        words = re.sub(r"[-_+]+|%20", " ", self.name).strip() or self.name
        return (self.front_page and self.front_page.title) or words[:1].upper() + words[1:]


GroupedEntries = Sequence[tuple[Group, Entry]]


def alphabetical(text: str) -> str:
    """A key that overlooks case, accents and marks, and puts 9 before 10."""
    letters = re.sub(r"[^\w\s]", "", unicodedata.normalize("NFKD", text.casefold())).strip()
    return re.sub(r"\d{1,18}", lambda number: f"{int(number[0]):018}", letters).translate(_ALPHABET)


def label_of(entry: Entry) -> str:
    return entry.title or readable(split_origin(entry.loc)[1])


def html_pages(parts: Iterator[GroupedEntries], site_url: str, title: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each page. With several parts, FIRST_PAGE is their table of contents."""
    part, following = next(parts), next(parts, None)
    titles = [entry.title for _, entry in part if entry.title]
    site_name = _shared_ending(titles)
    direction = _direction([title, *(each.removesuffix(site_name) for each in titles)])
    # A home page's title is often "Home | The Tea Shop".
    title = site_name.split(maxsplit=1)[1] if site_name and title.endswith(site_name) else title
    if following is None:
        yield FIRST_PAGE, _page(title, site_url, direction, _groups(part, site_name, direction))
        return
    numbers_by_group: dict[str, list[int]] = {}
    number = 1
    while True:
        for heading in dict.fromkeys(_heading(group, site_name) for group, _ in part):
            numbers_by_group.setdefault(heading, []).append(number)
        steps = [_link(_name(number - 1), f"‹ {number - 1}")] if number > 1 else []
        steps.append(_link(FIRST_PAGE, "☰"))
        steps += [_link(_name(number + 1), f"{number + 1} ›")] if following else []
        navigation = f"<nav>{''.join(steps)}</nav>\n"
        yield (
            _name(number),
            _page(title, site_url, direction, navigation + _groups(part, site_name, direction) + navigation),
        )
        if following is None:
            break
        part, following, number = following, next(parts, None), number + 1
    contents = "".join(
        f"{heading}<nav>{''.join(_link(_name(number), str(number)) for number in numbers)}</nav>\n"
        for heading, numbers in numbers_by_group.items()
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


def _groups(part: GroupedEntries, site_name: str, page_direction: str) -> str:
    jumps, lines = [], []
    for number, (group, members) in enumerate(groupby(part, key=itemgetter(0))):
        pages = [(label_of(entry).removesuffix(site_name), entry.loc) for _, entry in members]
        uses = Counter(label for label, _ in pages)
        direction = "rtl" if "rtl" in (page_direction, _direction(list(uses))) else "ltr"
        jumps += [_link(f"#part-{number}", _isolated(group.title.removesuffix(site_name)))] if group.name else []
        lines.append(f'<section id="part-{number}" dir="{direction}">{_heading(group, site_name)}<ul>\n')
        for label, loc in pages:
            # Only the address tells namesakes apart.
            path = f'<small><bdi dir="ltr">{escape(readable(split_origin(loc)[1]))}</bdi></small>' * (uses[label] > 1)
            own_direction = ' dir="rtl"' if direction != _direction([label]) == "rtl" else ""
            lines.append(f"<li{own_direction}>{_link(loc, _isolated(label))}{path}\n")
        lines.append("</ul></section>\n")
    return (f"<nav>{''.join(jumps)}</nav>\n" if len(jumps) > 1 else "") + "".join(lines)


def _shared_ending(titles: list[str]) -> str:
    """The site's name that most titles end in, such as " | The Tea Shop"."""
    endings = Counter(match[0] for title in titles if (match := _SITE_NAME.search(title)))
    return next((ending for ending, count in endings.items() if count > max(len(titles) / 2, 1)), "")


def _direction(titles: list[str]) -> str:
    """That of most of the letters."""
    kinds = Counter(map(unicodedata.bidirectional, "".join(titles)))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _heading(group: Group, site_name: str) -> str:
    text = _isolated(group.title.removesuffix(site_name))
    return f"<h2>{_link(group.front_page.loc, text) if group.front_page else text}</h2>\n" if group.name else ""


def _link(url: str, markup: str) -> str:
    return f'<a href="{escape(url)}">{markup}</a>'


def _isolated(text: str) -> str:
    """A Persian title on an English page, or the reverse, keeps its own direction."""
    return f'<bdi dir="{_direction([text])}">{escape(text)}</bdi>'
