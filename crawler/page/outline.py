"""A page's blocks as digests: enough to tell what it shares with other pages, in a kilobyte or two."""

import re
from collections.abc import Iterator
from enum import IntEnum
from urllib.parse import unquote_plus

import msgspec

from crawler.page.addresses import names_a_file, steady_link
from crawler.page.digests import short_digest, without_numbers
from crawler.page.facts import Block, Kind
from crawler.page.numbers import has_price, without_clocks
from crawler.urls.params import parameters
from crawler.urls.relations import choice_names, counts_on, location, varies
from crawler.urls.shapes import link_kind

SHORT_CHARS = 80
_MAX_PARTS = 1_500
_SENTENCES = 8
_SENTENCE_END = re.compile(r"[.!?؟] |。")
_NO_LETTERS = re.compile(r"[\W_]+")
_WORD = re.compile(r"\w+")


class Role(IntEnum):
    PROSE = 0
    HEADING = 1
    CARD = 2  # Text about another page, in a list.
    MEDIA = 3
    FIELD = 4
    PASSWORD = 5
    TEXT_AREA = 6


class Part(msgspec.Struct, array_like=True, gc=False):
    role: Role
    exact: int
    stock: int  # Of the text without its numbers, and without words that only repeat the URL's query.
    chars: int
    place: int
    is_price: bool
    is_in_form: bool
    sentences: tuple[int, ...]  # Of the first few, if it is long.


class Link(msgspec.Struct, array_like=True, gc=False):
    target: int
    kind: int  # See `link_kind`. Zero for none.
    words: int  # Of its text, without numbers.
    item_chars: int  # Zero unless it stands alone or leads a card, outside the margins.
    is_refinement: bool  # It adds a parameter to this page's own address, as a filter does.
    names_target: bool  # It does more than offer another view of this page.
    place: int = 0  # Where it first stands as an item.


class Outline(msgspec.Struct, array_like=True, gc=False):
    title: str
    heading: str  # The first <h1> outside the margins.
    language: str
    parts: list[Part]
    links: list[Link]
    margins: int = 0  # A digest of their long texts. A <nav> that is never closed holds the whole page.


pack_outline = msgspec.msgpack.Encoder().encode
unpack_outline = msgspec.msgpack.Decoder(Outline).decode


def link_key(path: str) -> int:
    return short_digest(steady_link(path))


def make_outline(blocks: list[Block], path: str, language: str) -> Outline:
    """`path` is the page's own, steady."""
    body = [block for block in blocks if not block.is_margin]
    prose = [block for block in body if block.kind in (Kind.TEXT, Kind.CELL) and not block.is_in_card]
    listed = sum(len(block.text) for block in body if block.kind is Kind.LINK or block.is_in_card)
    is_article = sum(len(block.text) for block in prose) > listed
    headings = (block for block in body if block.kind is Kind.HEADING and ">h1" in block.place)
    return Outline(
        title=next((block.text for block in blocks[:1] if block.kind is Kind.TITLE), ""),
        heading=next((block.text[:200] for block in headings), ""),
        language=language,
        parts=list({(part.exact, part.role): part for part in _parts(body, path)}.values())[:_MAX_PARTS],
        links=list(_links(blocks, path, is_article=is_article).values())[:_MAX_PARTS],
        margins=short_digest("".join(each.text for each in blocks if each.is_margin and len(each.text) >= SHORT_CHARS)),
    )


def _parts(blocks: list[Block], path: str) -> Iterator[Part]:
    echoed = {word.lower() for pair in parameters(path) for text in pair for word in _WORD.findall(unquote_plus(text))}
    own_path = unquote_plus(path).lower()
    for block in blocks:
        if (role := _role(block, path)) is None:
            continue
        text = stock = block.image or block.text
        is_prose, is_short = role is Role.PROSE, len(text) < 2 * SHORT_CHARS
        if role is not Role.MEDIA and (stock := without_numbers(text)) != text and is_short:
            stock = without_numbers(text := without_clocks(text))
        if is_prose and is_short and (echoed or "/" in stock):  # As in "No results for red kettle".
            words = ((word, word.strip("\"'“”«».,:").lower()) for word in stock.split())
            stock = " ".join(
                word for word, bare in words if bare not in echoed and not ("/" in bare and bare in own_path)
            )
        yield Part(
            role,
            exact=short_digest(" ".join([text, *filter(names_a_file, block.links)])),
            stock=short_digest(stock),
            chars=len(text),
            place=short_digest(block.place),
            is_price=is_prose and len(text) < SHORT_CHARS and has_price(text),
            is_in_form=block.is_in_form,
            sentences=_sentences(text) if is_prose and len(text) >= SHORT_CHARS else (),
        )


def _sentences(text: str) -> tuple[int, ...]:
    """Each by its first letters, so that markup around them does not matter."""
    starts = (_NO_LETTERS.sub("", each[:60])[:30] for each in _SENTENCE_END.split(text, _SENTENCES)[:_SENTENCES])
    return tuple({short_digest(start) for start in starts if len(start) > 12})


def _role(block: Block, path: str) -> Role | None:
    if block.kind is Kind.LINK and block.image and not block.is_in_card and counts_on(block.links[0], path):
        return Role.MEDIA  # A photo that leads on to the next one.
    if block.kind in (Kind.TITLE, Kind.LINK, Kind.CAPTION):
        return None
    if block.is_in_card:
        return None if block.kind in (Kind.FIELD, Kind.MEDIA) else Role.CARD
    if block.kind is Kind.FIELD:
        return {"password": Role.PASSWORD, "textarea": Role.TEXT_AREA}.get(block.text.partition(" ")[0], Role.FIELD)
    return {Kind.HEADING: Role.HEADING, Kind.MEDIA: Role.MEDIA}.get(block.kind, Role.PROSE)


def _links(blocks: list[Block], path: str, *, is_article: bool) -> dict[str, Link]:
    links: dict[str, Link] = {}
    for block in blocks:
        for number, target in enumerate(block.links):
            if target[0] != "/" or target == path:
                continue
            if (link := links.get(target)) is None:
                kind = link_kind(target, path)
                link = links[target] = Link(
                    target=short_digest(target),
                    kind=short_digest(kind) if kind else 0,
                    words=0,
                    item_chars=0,
                    is_refinement=location(target) == location(path) and varies(target, path),
                    names_target=_names(path, target, is_article=is_article),
                )
            if block.text and not link.words:
                link.words = short_digest(without_numbers(block.text[:SHORT_CHARS]))
            leads_card = block.is_in_card and block.starts_with_link and number == 0
            if not block.is_margin and (block.kind is Kind.LINK or leads_card):
                link.place = link.place or short_digest(block.place)
                link.item_chars = max(link.item_chars, min(len(block.text), SHORT_CHARS), 10)
    return links


def _names(page: str, target: str, *, is_article: bool) -> bool:
    """A list's own filters do not name a page, but an article's link to index.php?cat=5 does."""
    if location(page) != location(target):
        return not varies(target, page)
    ours, theirs = choice_names(page), choice_names(target)
    return is_article and not (ours <= theirs or theirs <= ours)
