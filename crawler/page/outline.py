"""What the judge compares of a page: its blocks, with digests in place of their texts."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from crawler.page.digests import digest
from crawler.page.facts import Block, Kind

SENTENCE_CHARS = 40
_MAX_HEADINGS = 30  # One of them is the page's, and a theme has fewer.
# A year takes the three words before it along, since a calendar names its months and weekdays.
_DATE = re.compile(r"(?<!\S)(?:[^\s,،]{1,12}[\s,،]{1,2}){0,3}\d{4}(?!\d)|\d+")
_NUMBER, _YEAR = re.compile(r"\d+"), re.compile(r"\d{4}")


class Text(NamedTuple):
    """A block's words outside its links."""

    digest: int
    wording: int  # The digest with its numbers left out.
    undated: int  # The same with its dates left out.
    size: int  # In characters; 0 for the <title> again, a field's label, another page's excerpt, or a margin.


class Outline(Struct, array_like=True, gc=False):
    title: str = ""
    headings: list[str] = []  # Not those of other pages, which are links.
    language: str = ""
    texts: list[Text] = []
    pictures: set[int] = set()  # Images, videos and sounds, in links too.
    teasers: set[int] = set()  # Those of the pictures that stand for other pages, or in a margin.
    links: dict[str, str] = {}  # The key of each page that it links, and the link's words.
    fields: set[str] = set()  # Each one's type and name.
    names_itself: bool = False  # In its hreflang or og:url.

    def parts(self) -> Iterator[int | str]:
        """All that a template may hold."""
        yield from (text.digest for text in self.texts)
        yield from self.pictures
        yield from self.links
        yield from self.fields


def make_outline(blocks: Iterable[Block], nofollow: Collection[str]) -> Outline:
    outline = Outline()
    for block in blocks:
        if block.kind is Kind.TITLE:
            outline.title = block.text
        elif block.kind is Kind.FIELD:
            outline.fields.add(block.text)
        elif block.kind is Kind.FRAME:  # A map that a cookie lets load is no new picture, but it tells pages apart.
            outline.texts.append(_text(block.text, SENTENCE_CHARS))
        elif block.image:
            outline.pictures.add(digest(block.image))
            if block.kind is Kind.LINK or block.is_in_card or block.is_margin:
                outline.teasers.add(digest(block.image))
        elif text := block.unlinked_text:
            is_excerpt = block.is_in_card and text.rstrip("])").endswith(("…", "..."))
            says_nothing = is_excerpt or block.is_margin or block.kind is Kind.CAPTION or text in outline.title
            outline.texts.append(_text(text, 0 if says_nothing else len(text)))
            if block.kind is Kind.HEADING and len(outline.headings) < _MAX_HEADINGS:
                outline.headings.append(text)
        for link, words in zip(block.links, block.link_words, strict=True) if block.links else ():
            # "Reply" and "Add to basket" lead elsewhere from every copy of a page.
            if link.startswith("/") and not ("?" in link and link in nofollow):
                outline.links[link] = outline.links.get(link) or words
    return outline


def _text(text: str, size: int) -> Text:
    whole = digest(text)
    if (wording := _NUMBER.sub("#", text)) == text:
        return Text(whole, whole, whole, size)
    may_be_a_date = len(text) < 2 * SENTENCE_CHARS and _YEAR.search(text)
    return Text(whole, digest(wording), digest(_DATE.sub("#", text) if may_be_a_date else wording), size)
