"""What is an edit: a change of a page's own content. Two versions of a page go in, and a verdict comes out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from crawler.dates.habits import LABEL_CHARS, Habits, key_of, words_of
from crawler.page.addresses import names_a_file, steady_link, without_stamps
from crawler.page.digests import digest, without_numbers
from crawler.page.facts import Block, Kind
from crawler.page.numbers import has_figure, has_measure, has_price, names_a_counter, without_clocks
from crawler.urls.relations import location

MEDIA_CHARS = 200  # What an image weighs beside text.
_QUOTED_WORDS = 12
_LEAST_ITEMS = 3
_COMMENT_CHARS = 30
_NUMBER_AND_UNIT = re.compile(r"\d+ ?[^\W\d_]*")


class Noise(StrEnum):
    """Why a change is no edit. `explain` prints the values."""

    MARGIN = "it is in a menu, sidebar or footer"
    RESTLESS = "that part of the page differs from one load to the next"
    SHARED = "many pages have the same"
    LABEL = "it is a label, such as an age or a counter"
    OTHER_PAGE = "it is only a link to another page, or a teaser of one"
    SAME_WORDS = "the same words are only in a new layout"
    SEEN_BEFORE = "the page keeps switching between these versions"


class Edit(NamedTuple):
    quote: str  # A few words of what changed.
    signature: int  # The same for a change and for its reverse.
    places: frozenset[str]


class Comparison(NamedTuple):
    edit: Edit | None
    ignored: dict[Noise, str]  # An example of each kind.


@dataclass(frozen=True, slots=True)
class _Change:
    block: Block
    number: int  # Among the blocks of its place.
    is_added: bool


def steady(blocks: list[Block]) -> list[Block]:
    """Takes out of their addresses the parts that change by themselves."""
    for block in blocks:
        block.links = tuple(map(steady_link, block.links))
        if block.kind in (Kind.MEDIA, Kind.FRAME):
            block.kind, block.text = Kind.MEDIA, without_stamps(block.text)
    return blocks


def compare(path: str, old: Sequence[Block], new: Sequence[Block], habits: Habits) -> Comparison:
    changes = [*_only_in(old, new, is_added=False), *_only_in(new, old, is_added=True)]
    page = _PageChanges(path, changes, habits, is_list=_is_list(old, habits) or _is_list(new, habits))
    layouts = _WordRuns(old), _WordRuns(new)
    ignored: dict[Noise, str] = {}
    counted: list[tuple[_Change, str]] = []
    verdicts = [
        (change, Noise.SAME_WORDS if layouts[not change.is_added].has_elsewhere(change.block) else page.weigh(change))
        for change in changes
    ]
    labels = {(_frame(change.block), change.is_added) for change, verdict in verdicts if verdict is Noise.LABEL}
    for change, verdict in verdicts:
        # "by Ann, 8 weeks ago" may be a known label, and "by Ann, 2 months ago" too rare to be known.
        if (_frame(change.block), not change.is_added) in labels and not _states_a_fact(change.block):
            verdict = Noise.LABEL
        if isinstance(verdict, Noise):
            if change.block.text and (change.is_added or verdict not in ignored):
                ignored[verdict] = _shortened(change.block.text.split())
        else:
            counted.append((change, verdict))
    removed, added = (" ".join(text for change, text in counted if change.is_added is side) for side in (False, True))
    if _letters(removed) == _letters(added):
        return Comparison(None, ignored or ({Noise.SAME_WORDS: _shortened(added.split())} if added.strip() else {}))
    places = frozenset(change.block.place for change, _ in counted)
    return Comparison(Edit(_quote([change for change, _ in counted]), digest(removed) ^ digest(added), places), ignored)


def _frame(block: Block) -> tuple[str, str, tuple[str, ...]]:
    """What stays of a label as time passes: all but its numbers and their units."""
    return block.place, _NUMBER_AND_UNIT.sub("#", block.text), block.links


def _only_in(blocks: Sequence[Block], others: Sequence[Block], *, is_added: bool) -> Iterator[_Change]:
    theirs, numbers = set(map(key_of, others)), Counter[str]()
    for block in blocks:
        if block.kind is not Kind.FIELD and key_of(block) not in theirs:
            yield _Change(block, numbers[block.place], is_added)
        numbers[block.place] += 1


class _PageChanges:
    def __init__(self, path: str, changes: list[_Change], habits: Habits, *, is_list: bool) -> None:
        self._path, self._habits, self._is_list = path, habits, is_list
        titles = [change.block for change in changes if change.block.kind is Kind.TITLE]
        self._is_site_renamed = len(titles) == 2 and habits.is_shared_title_change(*titles)
        # Cards that are only added are new comments, say. Cards that come with new links are other pages' teasers.
        links = [
            (link, change.is_added) for change in changes if change.block.is_in_card for link in change.block.links
        ]
        kept = {link for link, is_added in links if is_added}
        self._has_swapped_cards = any(link not in kept for link, _ in links)

    def weigh(self, change: _Change) -> Noise | str:
        """Why the change is noise, or else what counts of it."""
        block, habits = change.block, self._habits
        is_fact = block.kind is not Kind.MEDIA and len(block.text) <= LABEL_CHARS and _states_a_fact(block)
        if block.is_margin:
            return Noise.MARGIN
        if habits.is_restless(self._path, block.place, change.number):
            return Noise.RESTLESS
        if habits.is_shared(block, site_wide=is_fact) or (block.kind is Kind.TITLE and self._is_site_renamed):
            return Noise.SHARED
        if block.kind is Kind.LINK:
            is_control = location(block.links[0]) == location(self._path) and "?" not in self._path
            is_own = self._is_list or not (block.is_in_card or habits.has_links_on_many_pages(block.place))
            return block.links[0] if is_own and not is_control else Noise.OTHER_PAGE
        if block.is_in_card and not self._is_list and (self._has_swapped_cards or len(block.text) < _COMMENT_CHARS):
            return Noise.OTHER_PAGE
        if is_fact or len(block.text) > LABEL_CHARS or block.kind in (Kind.TITLE, Kind.MEDIA) or _is_verbatim(block):
            return _with_links(block.text, block)
        return self._weigh_short_text(block)

    def _weigh_short_text(self, block: Block) -> Noise | str:
        rest, is_rare = without_clocks(block.text), self._habits.seldom_changes(block) and not block.is_in_card
        words = None if is_rare and has_figure(rest) else self._habits.unusual_words(block)
        if words is not None:
            lead = block.links[:1] if block.is_in_card and block.starts_with_link else ()
            links = [link for link in block.links if names_a_file(link) or (is_rare and link[0] != "/")]
            return " ".join([*filter(words_of(rest).__contains__, words), *lead, *links]) or Noise.LABEL
        if block.is_in_card:
            rest = without_numbers(rest)  # The replies and views of each topic, say.
        return _with_links(rest, block) if rest == block.text or words_of(rest) else Noise.LABEL


def _states_a_fact(block: Block) -> bool:
    """A price, a measure or a number in the page's own table is an edit, though it looks like a counter."""
    is_bare_price = "price" in block.place.rpartition(">")[2].lower() and not words_of(block.text)
    is_own = not block.is_in_card and (has_measure(block.text) or _is_datum(block))
    return is_own or is_bare_price or has_price(block.text)


def _is_verbatim(block: Block) -> bool:
    """The page's heading and its code samples are never labels."""
    return ">h1" in block.place or ">pre" in block.place


def _is_datum(block: Block) -> bool:
    """A number, perhaps with its unit. A cell that names itself, as "Posts: 12" does, is only part of the layout."""
    if block.kind is not Kind.CELL or names_a_counter(block.row) or len(re.findall(r"\d+[-:/]", block.text)) > 1:
        return False
    names_itself = block.row == block.text or ": " in block.text
    return any(map(str.isdigit, block.text)) and len(words_of(block.text)) <= (0 if names_itself else 1)


def _is_list(blocks: Sequence[Block], habits: Habits) -> bool:
    own = [block for block in blocks if not block.is_margin and not habits.is_shared(block)]
    items = [block for block in own if block.kind is Kind.LINK or block.is_in_card]
    if len({block.links[0] for block in items if block.links}) < _LEAST_ITEMS:
        return False
    rest = [block for block in own if not block.is_in_card and block.kind in (Kind.TEXT, Kind.CELL, Kind.MEDIA)]
    rest = [block for block in rest if has_price(block.text[:LABEL_CHARS]) or not habits.is_common(block)]
    chars = sum(MEDIA_CHARS if block.kind is Kind.MEDIA else len(block.text) for block in rest)
    # A product's related products may well outweigh its description.
    is_a_thing = any(block.kind is Kind.MEDIA or has_price(block.text[:LABEL_CHARS]) for block in rest)
    return sum(len(block.text) for block in items) > chars * (6 if is_a_thing else 2)


class _WordRuns:
    """One version's places and runs of words. A new theme may join a label to its value, or split a line."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks, self._places = blocks, {block.place for block in blocks}

    @cached_property
    def _phrases(self) -> set[object]:
        words = [word for block in self._blocks for word in block.text.split()]
        return {*words, *pairwise(words), *(link for block in self._blocks for link in block.links)}

    def has_elsewhere(self, block: Block) -> bool:
        """Whether it lacks the block's place, but has its words and links all the same."""
        words = block.text.split()
        return block.place not in self._places and self._phrases.issuperset([*words, *pairwise(words), *block.links])


def _with_links(text: str, block: Block) -> str:
    return " ".join([text, *block.links])


def _letters(text: str) -> str:
    return text.replace(" ", "")


def _quote(changes: list[_Change]) -> str:
    """The words between what the two sides have in common at their start and at their end."""
    old, new = (
        [word for change in changes if change.is_added is side for word in _shown(change.block).split()]
        for side in (False, True)
    )
    if old == new:
        return f'a link in "{_shortened(new)}"'
    same = min(len(old), len(new))
    start = next((n for n in range(same) if old[n] != new[n]), same)
    end = next((n for n in range(same - start) if old[-1 - n] != new[-1 - n]), same - start)
    if start + end == len(old):
        return f'added "{_shortened(new[start : len(new) - end])}"'
    if start + end == len(new):
        return f'removed "{_shortened(old[start : len(old) - end])}"'
    start, end = max(start - 2, 0), max(end - 2, 0)  # Two words on either side say where it is.
    return f'"{_shortened(old[start : len(old) - end])}" became "{_shortened(new[start : len(new) - end])}"'


def _shown(block: Block) -> str:
    return block.text or " ".join(block.links)


def _shortened(words: list[str]) -> str:
    text = " ".join(words[:_QUOTED_WORDS])[:200]
    return text + " …" * (len(words) > _QUOTED_WORDS)
