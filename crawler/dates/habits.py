"""What a sample of a site's pages shows to be usual at each place: shared blocks, labels, and noise."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from crawler.page.addresses import steady_link, without_stamps
from crawler.page.digests import digest, without_numbers
from crawler.page.facts import Block, Kind

MANY_PAGES = 3
_SMALL_SITE_PAGES = 12
LABEL_CHARS = 160
_SENTENCE_WORDS = 8
_BESIDE_A_NUMBER = re.compile(r"([^\W\d_]+)[\s:(]*(?=#)|#\s*([^\W\d_]+)")
_WORD = re.compile(r"[^\W\d_]+")
_NOT_TEXT = (Kind.LINK, Kind.MEDIA)
Key = tuple[str, tuple[str, ...], str]
_Spot = tuple[str, int | None, bool]  # A place; one of its blocks, or None for all; and whether it holds a list.


def steady(blocks: list[Block]) -> list[Block]:
    """Takes the tokens out of their links. A frame counts as a picture does."""
    for block in blocks:
        block.links = tuple(map(steady_link, block.links))
        if block.kind is Kind.FRAME:
            block.kind = Kind.MEDIA
    return blocks


def key_of(block: Block) -> Key:
    """What must stay the same for a block to be unchanged. Its place need not, since a theme may change."""
    is_in_row = block.is_in_card or (block.kind is Kind.CELL and block.row != block.text)
    return block.text, block.links, block.row if is_in_row else ""


def words_of(text: str) -> list[str]:
    return _WORD.findall(without_numbers(text).lower())


@dataclass(slots=True)
class _Place:
    """Each count is of pages, but those of forms are of texts: one thread shows that its posts' ages are labels."""

    pages: int = 0
    pages_with_links: int = 0
    changed: int = 0
    fresh_pages: int = 0
    before: Counter[Key] = field(default_factory=Counter)
    changes: Counter[Key] = field(default_factory=Counter)
    now: Counter[Key] = field(default_factory=Counter)
    forms: Counter[str] = field(default_factory=Counter)  # Short texts without their numbers.
    changed_forms: Counter[str] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)  # Of short texts.
    wholes: Counter[int] = field(default_factory=Counter)  # All that a page has there.
    has_prose: bool = False


class Habits:
    def __init__(self, site_changes: Collection[int] = ()) -> None:
        """`site_changes` are what `site_changes` gave on earlier nights, for the pages that were not asked then."""
        self._site_changes, self.pages, self.fresh_pages = site_changes, 0, 0
        self._stamped = self._restamped = 0  # Pages with a version number in a picture's address, and with a new one.
        self._places: defaultdict[str, _Place] = defaultdict(_Place)
        self._title_changes: Counter[tuple[frozenset[str], frozenset[str]]] = Counter()
        self._restless: defaultdict[_Spot, set[str]] = defaultdict(set)  # To the pages that showed it.
        self._is_for_labels: dict[str, bool] = {}

    def add_page(self, blocks: Sequence[Block], earlier: Sequence[Block]) -> None:
        """`blocks` is what it shows tonight, and is empty if it was not asked. `earlier` is what was published."""
        self.pages += 1
        self.fresh_pages += bool(blocks)
        self._is_for_labels.clear()
        now, before = _by_place(blocks or earlier), _by_place(earlier)
        if blocks and (stamped := _stamped_pictures(earlier)):
            self._stamped += 1
            tonight = _stamped_pictures(blocks)
            self._restamped += any(stamped[plain] != tonight[plain] for plain in stamped.keys() & tonight)
        for name in now.keys() | before.keys():
            place, ours, theirs = self._places[name], now.get(name, []), before.get(name, [])
            new, old = _short_texts(ours), _short_texts(theirs)
            new_keys, old_keys = list(map(key_of, ours)), list(map(key_of, theirs))
            place.pages += 1
            place.pages_with_links += any(block.kind is Kind.LINK for block in ours + theirs)
            place.changed += new_keys != old_keys
            place.fresh_pages += bool(blocks)
            place.changes.update(set(new_keys) ^ set(old_keys))
            place.before.update(set(old_keys))
            place.now.update(set(new_keys) if blocks else ())
            place.wholes.update({_whole(ours), _whole(theirs)})
            place.forms.update(_forms(new) | _forms(old))
            place.changed_forms.update(_forms(new - old) | _forms(old - new))
            place.words.update({word for text in new | old for word in words_of(text)})
            place.has_prose |= any(len(it.text) > LABEL_CHARS and it.kind not in _NOT_TEXT for it in ours + theirs)
        if blocks and blocks is not earlier:
            self._title_changes[_title_change(before.get("title", []), now.get("title", []))] += 1

    def add_second_load(self, path: str, first: Sequence[Block], second: Sequence[Block]) -> None:
        """What differs between two loads a moment apart is noise: a whole place, or its nth block if the rest stays."""
        one, two = _by_place(first), _by_place(second)
        for name in one.keys() | two.keys():
            ours, again = one.get(name, []), set(map(key_of, two.get(name, [])))
            gone = [number for number, block in enumerate(ours) if key_of(block) not in again]
            numbers: Sequence[int | None] = []
            if gone or len(ours) != len(two.get(name, [])):
                prose = [block for block in ours if not is_item_of_list(block)]
                has_steady_prose = any(key_of(block) in again and len(block.text) > 20 for block in prose)
                numbers = gone if has_steady_prose else [None]
            elif list(map(key_of, ours)) != list(map(key_of, two[name])):  # It is shuffled.
                numbers = [None]
            for number, is_item in product(numbers, set(map(is_item_of_list, ours + two.get(name, [])))):
                self._restless[name, number, is_item].add(path)

    def is_restless(self, path: str, block: Block, number: int) -> bool:
        """Seen on this page, or on two others if the place changed on most pages, tonight or on an earlier night."""
        spots = [(block.place, each, is_item_of_list(block)) for each in (None, number)]
        if any(path in self._restless.get(spot, ()) or self._is_restless_everywhere(spot) for spot in spots):
            return True
        return bool(self._site_changes) and any(digest(repr(spot)) in self._site_changes for spot in spots)

    def _is_restless_everywhere(self, spot: _Spot) -> bool:
        return len(self._restless.get(spot, ())) > 1 and self.changes_on_most_pages(spot[0])

    def changes_on_most_pages(self, name: str) -> bool:
        place = self._places[name]
        return place.changed >= 2 and 2 * place.changed > place.fresh_pages

    def is_shared(self, block: Block, *, site_wide: bool = False) -> bool:
        """Whether most of the pages that have its place have this very block there; or, if `site_wide`, of all."""
        place, key, least = self._places[block.place], key_of(block), min(MANY_PAGES, max(self.pages, 2))
        if place.before[key] >= least and 2 * place.before[key] > (self.pages if site_wide else place.pages):
            return True
        if place.now[key] >= least and 2 * place.now[key] > (self.fresh_pages if site_wide else place.fresh_pages):
            return True
        return bool(self._site_changes) and digest(repr(key)) in self._site_changes

    def repeated_places(self, blocks: Sequence[Block]) -> set[str]:
        """Those that other pages fill in just the same way, as with the latest news of one section."""
        places = _by_place(blocks).items()
        return {name for name, ours in places if self._places[name].wholes[_whole(ours)] >= MANY_PAGES}

    def site_changes(self) -> Iterator[int]:
        """Digests of the blocks that came to many pages tonight, or left them, and of the places that never rest."""
        yield from (digest(repr(spot)) for spot in self._restless if self._is_restless_everywhere(spot))
        for place in self._places.values():
            many = max(MANY_PAGES, self.fresh_pages / 4, place.fresh_pages / 3)
            for key, count in place.changes.items():
                is_usual = 2 * place.before[key] > place.pages or 2 * place.now[key] > place.fresh_pages
                if count >= many and is_usual and not key[2]:  # A list's item has a row, and is never the site's.
                    yield digest(repr(key))

    @property
    def is_site_small(self) -> bool:
        return self.pages < _SMALL_SITE_PAGES

    @property
    def are_pictures_restamped(self) -> bool:
        """A deployment stamps every page's pictures. A new stamp on one page of many is a new picture."""
        return self._stamped < MANY_PAGES or 3 * self._restamped > self._stamped

    def takes_turns(self, block: Block) -> bool:
        """As one of the few quotes does that a box shows by chance. That very quote may be rare tonight."""
        place = self._places[block.place]
        is_one_of_few = place.before[key_of(block)] >= MANY_PAGES or MANY_PAGES * len(place.before) <= place.pages
        return is_one_of_few and self.changes_on_most_pages(block.place)

    def is_shared_title_change(self, old: Block, new: Block) -> bool:
        """Such as a new name for the site."""
        return self._title_changes[_title_change([old], [new])] >= MANY_PAGES

    def has_links_on_many_pages(self, place: str) -> bool:
        return self._places[place].pages_with_links >= MANY_PAGES

    def seldom_changes(self, block: Block) -> bool:
        """Whether nearly all texts like this one are unchanged. Ages and view counts change everywhere at once."""
        place, form = self._places[block.place], without_numbers(block.text)
        return place.changed_forms[form] <= min(place.forms[form] / 2, 2 + place.forms[form] / 20)

    def unusual_words(self, block: Block) -> list[str] | None:
        """None unless this short block is a label. Of a label, the words that are not the stock words of its place."""
        place, form, words = self._places[block.place], without_numbers(block.text), words_of(block.text)
        if self._is_prose(block, len(words)):
            return None
        is_named_cell = block.kind is Kind.CELL and not block.is_in_card and block.row not in ("", block.text)
        if is_named_cell and "#" not in form and not self.changes_on_most_pages(block.place):
            return None  # "Material | Oak", among weights and widths.
        if len(words) <= 4 and self._holds_counting_labels(block.place):
            return []  # "gestern", where other pages have "vor 3 Tagen".
        if place.forms[form] >= MANY_PAGES:
            # A post's one sentence changes on all the lists that repeat it.
            is_one_change = self.seldom_changes(block) or _is_sentence(block)
            is_steady = is_one_change and not self.changes_on_most_pages(block.place)
            is_a_state = "#" not in form and is_steady and not self._holds_counting_labels(block.place)
            return None if is_a_state else []  # "Status: closed"
        usual = {word for word in words if place.words[word] >= max(MANY_PAGES, place.pages / 3)}
        is_counting = any(word in usual for pair in _BESIDE_A_NUMBER.findall(form.lower()) for word in pair)
        if not place.has_prose and words and (is_counting or 2 * sum(word in usual for word in words) >= len(words)):
            return [word for word in words if place.words[word] < MANY_PAGES]
        return None

    def _is_prose(self, block: Block, words: int) -> bool:
        """Many pages may have one sentence with other numbers, as in "It holds 3 cups." Each sign alone may mislead."""
        is_among_prose = self._places[block.place].has_prose or block.kind is Kind.HEADING
        signs = _is_sentence(block) + is_among_prose + (words >= _SENTENCE_WORDS) + self.seldom_changes(block)
        return signs >= 3 and not block.is_in_card

    def _holds_counting_labels(self, name: str) -> bool:
        if name not in self._is_for_labels:
            place = self._places[name]
            counting = sum(count for form, count in place.forms.items() if "#" in form and count >= MANY_PAGES)
            self._is_for_labels[name] = not place.has_prose and 2 * counting >= place.forms.total() > 0
        return self._is_for_labels[name]


def _is_sentence(block: Block) -> bool:
    return block.text.endswith((".", "!", "?", "؟", "。")) or block.kind is Kind.HEADING


def is_item_of_list(block: Block) -> bool:
    return block.kind is Kind.LINK or block.is_in_card


def _whole(blocks: list[Block]) -> int:
    return hash(frozenset((block.text, block.links) for block in blocks))


def _stamped_pictures(blocks: Sequence[Block]) -> dict[str, str]:
    """Each one's address, by that without its stamp."""
    pictures = {without_stamps(block.text): block.text for block in blocks if block.kind is Kind.MEDIA}
    return {plain: address for plain, address in pictures.items() if plain != address}


def _short_texts(blocks: list[Block]) -> set[str]:
    return {block.text for block in blocks if block.kind is not Kind.MEDIA and len(block.text) <= LABEL_CHARS}


def _forms(texts: set[str]) -> Counter[str]:
    return Counter(map(without_numbers, texts))


def _by_place(blocks: Iterable[Block]) -> dict[str, list[Block]]:
    places: dict[str, list[Block]] = {}
    for block in blocks:
        places.setdefault(block.place, []).append(block)
    return places


def _title_change(old: list[Block], new: list[Block]) -> tuple[frozenset[str], frozenset[str]]:
    before, after = (frozenset(word for block in blocks for word in block.text.split()) for blocks in (old, new))
    return before - after, after - before
