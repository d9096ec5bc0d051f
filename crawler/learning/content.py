"""What is left of a page's outline once the template is taken away."""

import re
from collections import Counter
from functools import cached_property

from crawler.learning.census import Census
from crawler.page.outline import Link, Outline, Part, Role, link_key

MEDIA_CHARS = 200  # What an image weighs beside text.
_TEXT = (Role.PROSE, Role.HEADING)
_FIELDS = (Role.FIELD, Role.PASSWORD, Role.TEXT_AREA)
_WORD = re.compile(r"\w+")


class Content:
    def __init__(self, path: str, outline: Outline, census: Census, *, is_start: bool = False) -> None:
        self.path, self.outline, self.census, self.is_start = path, outline, census, is_start

    @property
    def key(self) -> int:
        """What a link to it has as its target."""
        return link_key(self.path)

    @cached_property
    def exact(self) -> frozenset[int]:
        """Everything on the page, template and all."""
        return frozenset(part.exact for part in self.outline.parts)

    @cached_property
    def stock(self) -> frozenset[int]:
        return frozenset(part.stock for part in self.outline.parts)

    @cached_property
    def _sentences(self) -> frozenset[int]:
        return frozenset(sentence for part in self.outline.parts for sentence in part.sentences)

    def has_sentences_of(self, part: Part) -> bool:
        """A source view or an excerpt has a page's sentences in other blocks."""
        return 2 * len(self._sentences.intersection(part.sentences)) > len(part.sentences)

    @cached_property
    def own(self) -> list[Part]:
        """Its text and images, but not its labels, nor what its cards say of other pages."""
        parts = (part for part in self.outline.parts if part.role in _TEXT or part.role is Role.MEDIA)
        return [part for part in parts if not self.census.is_stock(part)]

    @cached_property
    def prose(self) -> list[Part]:
        return [part for part in self.own if part.role is Role.PROSE]

    @cached_property
    def has_media(self) -> bool:
        return any(part.role is Role.MEDIA for part in self.own)

    @cached_property
    def has_price(self) -> bool:
        """Not the empty basket's total, which the start page shows too."""
        return any(part.is_price and not self.census.is_on_start_page(part) for part in self.outline.parts)

    @cached_property
    def items(self) -> list[Link]:
        """Its links that stand alone or lead a card, less the menus."""
        return [link for link in self.outline.links if link.item_chars and not self.census.is_in_menu(link)]

    @cached_property
    def main_items(self) -> set[int]:
        """The targets of its longest list, which a sidebar's "most read" is not."""
        things = [link for link in self.items if link.kind and not link.is_refinement]
        longest = dict(Counter(link.place for link in things).most_common(1))
        return {link.target for link in things if link.place in longest}

    @cached_property
    def item_chars(self) -> int:
        cards = sum(part.chars for part in self.outline.parts if part.role is Role.CARD)
        return cards + sum(link.item_chars for link in self.items)

    @cached_property
    def card_places(self) -> frozenset[int]:
        return frozenset(part.place for part in self.outline.parts if part.role is Role.CARD)

    @cached_property
    def is_list(self) -> bool:
        return len(self.items) > 1 and self.item_chars > weight(without_headings(self.own))

    @cached_property
    def fields(self) -> list[Part]:
        """Not the search or sign-in box that the start page has too."""
        return [part for part in self.outline.parts if part.role in _FIELDS and not self.census.is_on_start_page(part)]

    @cached_property
    def own_fields(self) -> list[Part]:
        """Nor a comment form that many pages have."""
        return [part for part in self.fields if not self.census.is_template(part)]

    @cached_property
    def name(self) -> frozenset[str]:
        """The words of its title and first heading. A number that its URL lacks, as in "7 results", is no name."""
        words = _WORD.findall(f"{self.outline.title} {self.outline.heading}".lower())
        return frozenset(word for word in words if not word.isdecimal() or str(int(word[:18])) in self.path)


def without_headings(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.role is not Role.HEADING]


def weight(parts: list[Part]) -> int:
    return sum(MEDIA_CHARS if part.role is Role.MEDIA else part.chars for part in parts)
