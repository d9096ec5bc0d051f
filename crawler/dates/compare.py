"""What is an edit: a change of a page's own content. Two versions of a page go in, and a verdict comes out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from crawler.dates.habits import LABEL_CHARS, Habits, is_item_of_list, key_of, words_of
from crawler.page.addresses import names_a_file, without_stamps
from crawler.page.digests import digest, without_numbers
from crawler.page.facts import Block, Kind
from crawler.urls.relations import location

_MEDIA_CHARS = 200  # What an image weighs beside text.
_ITEM_CHARS = 25  # What a link weighs at least.
_QUOTED_WORDS = 12
_LEAST_ITEMS = 3
_COMMENT_CHARS = 30
_ERROR_CHARS = 200
_NUMBER_AND_UNIT = re.compile(r"\d+ ?[^\W\d_]*")

# What a number is, by the words beside it: a price or a measure, which are facts, or an age or a count of views.
_SIGNS = "$¢-¥֏؋৳฿៛₠-⃀﷼＄￥円元圆원"
_NAMES = (
    "تومان|تومن|ریال|ريال|درهم|دينار|دینار|دلار|دولار|یورو|افغانی|جنيه|ر\\.س|د\\.إ|руб|грн|лв|تـومان"
    "|(?:kr|zł|Kč|Ft|lei|TL|Rs|Rp|RM|Fr|đ|euros?|dollars?|pounds?|(?!GMT|UTC|[CEMPW][ESD]T|JAN|FEB|MAR|APR|MAY|JUN"
    "|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]{3})(?![A-Za-z])"
)
_PRICE = re.compile(
    rf"\d(?:[.,]-)?\)? ?(?:هزار |میلیون )?(?:[{_SIGNS}]|{_NAMES})|(?:[{_SIGNS}]|(?<![A-Za-z])(?:{_NAMES})\.?) ?\d"
)
_MEASURE = re.compile(
    r"\d ?(?:[mµk]?g|m?l|[mck]m|[MGT]B|k?W|mAh|V|oz|lbs?|°[CF]|گرم|کیلوگرم|میلی‌گرم|سانتی‌متر|متر|لیتر)\b"
)
# A sum without its currency, a version, a share, a date, a time of day or a telephone number. No counter looks so.
_FIGURE = re.compile(r"\d[.,٫]\d\d(?!\d)|\d[.,٬][0۰٠]{3}|\d\.\d+\.\d\d?(?!\d)|\d ?[%٪]|\d[-/:]\d\d|\d{7}")
_COUNTER_NAME = re.compile(r"(?i)(?:page ?)?(?:views|hits|visits|reads|likes|downloads)\W*|(?:تعداد )?بازدید(?:ها)?\W*")
# For sites too small to learn from: clocks, ages, counters, who is online, the © year and a page's making time.
_AGE = r"(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]*"
_CHANGES_BY_ITSELF = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?"
    r"|\b(?:[Yy]esterday|[Tt]oday|just now|دیروز|امروز)(?=\W*$| at | ساعت)"
    r"|(?:[Oo]nline(?: now| users| members)?|آنلاین|[Bb]rowsing this \w+) ?:(?!.*[.!?؟](?: |$)).*"
    r"|\d+ (?:\w+ )?(?:online|آنلاین)\b"
    rf"|\b(?:(?:about|over|almost|less than) )?(?:{_AGE},? ){{1,3}}ago\b"
    r"|\d+ (?:ثانیه|دقیقه|ساعت|روز|هفته|ماه|سال) (?:پیش|قبل)"
    r"|\d[\d,.]*[kKM]? (?:views|بازدید)|(?:بازدید|[Vv]iews|Hits) ?: ?[\d,]+|(?<=©) ?(?:\d{4} ?[-–] ?)?\d{4}"
    rf"|(?:ted|red|ded|ilt|ved) in (?:about )?\d[\d.,]* ?m?s[a-z]*|(?<=[Dd]ue in ){_AGE}"
)


class Noise(StrEnum):
    """Why a change is no edit. `explain` prints the values."""

    MARGIN = "it is in a menu, sidebar or footer"
    RESTLESS = "that part of the page differs from one load to the next"
    SHARED = "many pages have the same"
    LABEL = "it is a label, such as an age or a counter"
    STAMP = "only a version number in an address has changed"
    OTHER_PAGE = "it is only a link to another page, or a teaser of one"
    SAME_WORDS = "the same words are only in a new layout"
    SEEN_BEFORE = "the page keeps switching between these versions"


class Edit(NamedTuple):
    quote: str  # A few words of what changed.
    signature: int  # The same for a change and for its reverse.
    places: frozenset[str] = frozenset()
    is_a_wreck: bool = False  # All that the page said is gone, and a few words stand in its place.


class Comparison(NamedTuple):
    edit: Edit | None
    ignored: dict[Noise, str]  # An example of each kind.


_Pair = tuple[Sequence[Block], Sequence[Block]]


class _Change(NamedTuple):
    block: Block
    is_added: bool


def compare(path: str, old: Sequence[Block], new: Sequence[Block], habits: Habits) -> Comparison:
    """First the frame is set aside: margins, the template and restless places. The rest is compared in order."""
    ignored: dict[Noise, str] = {}
    own: tuple[list[Block], list[Block]] = [], []
    labels: set[tuple[object, bool]] = set()
    for is_new, blocks in enumerate((old, new)):
        theirs = set(map(key_of, old if is_new else new))
        for block, noise in _with_frame(path, blocks, habits):
            is_suspect = noise is Noise.SHARED and key_of(block) not in theirs
            if not noise or (is_suspect and _is_restyled_state(block, old if is_new else new, habits)):
                own[is_new].append(block)
            elif block.text and key_of(block) not in theirs:
                if noise is Noise.SHARED and any(map(str.isdigit, block.text)):  # Several pages may be of one age.
                    labels.add((_frame(block), not is_new))
                ignored[noise] = _shortened(block.text.split())
    page = _Page(path, (old, new), own, habits)
    counted: list[tuple[_Change, str]] = []
    for change, verdict in page.verdicts(labels):
        if not isinstance(verdict, Noise):
            counted.append((change, verdict))
        elif change.block.text and (change.is_added or verdict not in ignored):
            ignored[verdict] = _shortened(change.block.text.split())
    removed, added = (" ".join(text for change, text in counted if change.is_added is side) for side in (False, True))
    if removed.replace(" ", "") != added.replace(" ", ""):
        places = frozenset(change.block.place for change, _ in counted)
        quote = _quote([change for change, _ in counted])
        return Comparison(Edit(quote, digest(removed) ^ digest(added), places, _is_a_wreck(*own)), ignored)
    if moved := page.moved(*own):
        orders = (digest(repr([block.text for block in blocks if block.place == moved.place])) for blocks in own)
        quote = f'moved "{_shortened(moved.text.split())}"'
        return Comparison(Edit(quote, next(orders) ^ next(orders), frozenset([moved.place])), ignored)
    return Comparison(None, ignored or ({Noise.SAME_WORDS: _shortened(added.split())} if added.strip() else {}))


def _with_frame(path: str, blocks: Sequence[Block], habits: Habits) -> Iterator[tuple[Block, Noise | None]]:
    numbers = Counter[str]()
    for block in blocks:
        if block.kind is Kind.FIELD:
            continue
        is_aside = block.is_in_sidebar and (block.is_in_card or (habits.is_site_small and not _states_a_fact(block)))
        if block.is_margin or is_aside:
            yield block, Noise.MARGIN
        elif habits.is_restless(path, block, numbers[block.place]):
            yield block, Noise.RESTLESS
        else:
            yield block, Noise.SHARED if habits.is_shared(block, site_wide=_states_a_fact(block)) else None
        numbers[block.place] += 1


def _is_restyled_state(block: Block, others: Sequence[Block], habits: Habits) -> bool:
    """As when `p.status.open` becomes `p.status.closed`: each place has only one text, so it looks shared."""
    if block.kind is not Kind.TEXT or block.is_in_card or block.place.rpartition(">")[2].count(".") < 2:
        return False
    stem = block.place.rpartition(".")[0]
    places = {other.place for other in others if other.place.rpartition(".")[0] == stem}
    return bool(places) and block.place not in places and habits.seldom_changes(block)


def _only_in(blocks: Sequence[Block], others: Sequence[Block], *, is_added: bool) -> Iterator[_Change]:
    """A price that now stands twice is one more, though it is nothing new."""
    theirs = Counter(map(key_of, others))
    for block in blocks:
        theirs[key := key_of(block)] -= 1
        if theirs[key] < 0:
            yield _Change(block, is_added)


class _Page:
    """Each pair holds the old version's, then the new one's."""

    def __init__(self, path: str, versions: _Pair, own: _Pair, habits: Habits) -> None:
        self._path, self._versions, self._habits = path, versions, habits
        self._changes = changes = [*_only_in(own[0], own[1], is_added=False), *_only_in(own[1], own[0], is_added=True)]
        self._is_list = _is_list(own[0], versions[0], habits) or _is_list(own[1], versions[1], habits)
        self._places = [{block.place for block in blocks} for blocks in versions]
        titles = [change.block for change in changes if change.block.kind is Kind.TITLE]
        self._is_site_renamed = len(titles) == 2 and habits.is_shared_title_change(*titles)
        # Cards that are only added are new comments, say. Cards that come with new links are other pages' teasers.
        gone = {link for block, is_added in changes if block.is_in_card and not is_added for link in block.links}
        come = {link for block, is_added in changes if block.is_in_card and is_added for link in block.links}
        self._swaps = {block.place for block, is_added in changes if not is_added} if gone - come else set()
        self._sides = Counter((_steady_part(change.block), change.is_added) for change in changes)
        self._texts = {(change.block.text, change.is_added) for change in changes}

    @cached_property
    def _phrases(self) -> list[set[object]]:
        return list(map(_phrases, self._versions))

    def verdicts(self, set_aside: set[tuple[object, bool]]) -> Iterator[tuple[_Change, Noise | str]]:
        """For each change, why it is noise, or else what counts of it."""
        verdicts = [(change, self._weigh(change)) for change in self._changes]
        # "by Ann, 8 weeks ago" may be a known label, and "by Ann, 2 months ago" too rare to be known.
        labels = set_aside | {
            (_frame(change.block), not change.is_added) for change, verdict in verdicts if verdict is Noise.LABEL
        }
        for change, verdict in verdicts:
            is_label = (_frame(change.block), change.is_added) in labels and not _states_a_fact(change.block)
            yield change, Noise.LABEL if is_label else verdict

    def moved(self, old: list[Block], new: list[Block]) -> Block | None:
        """The first block that has changed places within one layout. Labels and a list's items may go round."""
        if [block.place for block in old] != [block.place for block in new]:
            return None
        swapped = [pair for pair in zip(old, new, strict=True) if key_of(pair[0]) != key_of(pair[1])]
        changed = {key_of(change.block) for change in self._changes}
        candidates = (block for _, block in swapped if key_of(block) not in changed and not block.is_in_card)
        solid = (block for block in candidates if not isinstance(self._weigh(_Change(block, True)), Noise))
        return next((block for block in solid if block.kind is not Kind.LINK), None)

    def _weigh(self, change: _Change) -> Noise | str:
        block, habits = change.block, self._habits
        has_twin = self._sides[_steady_part(block), not change.is_added] > 0
        if block.kind is Kind.MEDIA:
            name = block.text.rpartition("/")[2]
            has_hash = without_stamps(name) != name  # A bundler names a file by its content.
            return Noise.STAMP if has_twin and (habits.are_pictures_restamped or not has_hash) else block.text
        has_ticked = _without_clocks(block.text) != block.text and (block.text, not change.is_added) not in self._texts
        if has_twin and has_ticked and not _states_a_fact(block):
            return Noise.LABEL
        other = not change.is_added
        if block.place not in self._places[other] and self._phrases[other] >= _phrases([block]):
            return Noise.SAME_WORDS  # A new theme may join a label to its value, or split a line.
        if block.kind is Kind.TITLE:
            return Noise.SHARED if self._is_site_renamed else block.text
        if block.kind is Kind.LINK:
            return self._weigh_link(block)
        if block.is_in_card and not self._is_list and (block.place in self._swaps or len(block.text) < _COMMENT_CHARS):
            return Noise.OTHER_PAGE
        if _states_a_fact(block) or len(block.text) > LABEL_CHARS or ">h1" in block.place or ">pre" in block.place:
            return " ".join([block.text, *block.links])
        return self._weigh_short_text(block)

    def _weigh_link(self, block: Block) -> Noise | str:
        [link] = block.links
        if location(link) == location(self._path) and "?" not in self._path:
            return Noise.OTHER_PAGE  # A pager, or a choice of order.
        if not self._is_list:
            return Noise.OTHER_PAGE if block.is_in_card or self._habits.has_links_on_many_pages(block.place) else link
        words = self._habits.unusual_words(block)  # An item's name counts, and its age or its "Read more" does not.
        return " ".join([link, *(words_of(_without_clocks(block.text)) if words is None else words)])

    def _weigh_short_text(self, block: Block) -> Noise | str:
        rest, is_rare = _without_clocks(block.text), self._habits.seldom_changes(block) and not block.is_in_card
        words = None if is_rare and _FIGURE.search(rest) else self._habits.unusual_words(block)
        if words is not None:
            lead = block.links[:1] if block.is_in_card and block.starts_with_link else ()
            links = [link for link in block.links if is_rare or names_a_file(link)]
            return " ".join([*filter(words_of(rest).__contains__, words), *lead, *links]) or Noise.LABEL
        if block.is_in_card:
            rest = without_numbers(rest)  # The replies and views of each topic, say.
        return " ".join([rest, *block.links]) if rest == block.text or words_of(rest) else Noise.LABEL


def _without_clocks(text: str) -> str:
    return _CHANGES_BY_ITSELF.sub("", text)


def _steady_part(block: Block) -> tuple[str, str]:
    """Its place, and what is left of it without stamps and the usual ages and counters."""
    return block.place, without_stamps(block.text) if block.kind is Kind.MEDIA else _without_clocks(block.text)


def _frame(block: Block) -> object:
    """What stays of a label as time passes: all but its numbers and their units."""
    return _NUMBER_AND_UNIT.sub("#", block.text), block.links


def _states_a_fact(block: Block) -> bool:
    """A price, a measure or a number in the page's own table is an edit, though it looks like a counter."""
    if block.kind is Kind.MEDIA or len(block.text) > LABEL_CHARS or not any(map(str.isdigit, block.text)):
        return False
    is_bare_price = "price" in block.place.rpartition(">")[2].lower() and not words_of(block.text)
    is_own = not block.is_in_card and (_MEASURE.search(block.text) or _is_datum(block))
    return bool(is_own or is_bare_price or _PRICE.search(block.text))


def _is_datum(block: Block) -> bool:
    """A number, perhaps with its unit. A cell that names itself, as "Posts: 12" does, is only part of the layout."""
    if (
        block.kind is not Kind.CELL
        or _COUNTER_NAME.fullmatch(block.row)
        or len(re.findall(r"\d+[-:/]", block.text)) > 1
    ):
        return False
    names_itself = block.row == block.text or ": " in block.text
    return len(words_of(block.text)) <= (0 if names_itself else 1)


def _is_list(own: Sequence[Block], whole: Sequence[Block], habits: Habits) -> bool:
    items = list(filter(is_item_of_list, own))
    if any(block.kind is Kind.TEXT and not block.is_in_card and len(block.text) > LABEL_CHARS for block in own):
        repeated = habits.repeated_places(whole)
        items = [block for block in items if block.place not in repeated]  # A box beside an article.
    if len({block.links[0] for block in items if block.links}) < _LEAST_ITEMS:
        return False
    rest = [block for block in own if not block.is_in_card and block.kind in (Kind.TEXT, Kind.CELL, Kind.MEDIA)]
    rest = [block for block in rest if _states_a_fact(block) or not habits.takes_turns(block)]
    chars = sum(_MEDIA_CHARS if block.kind is Kind.MEDIA else len(block.text) for block in rest)
    # A product's related products may well outweigh its description.
    is_a_thing = any(block.kind is Kind.MEDIA or _PRICE.search(block.text[:LABEL_CHARS]) for block in rest)
    item_chars = sum(max(len(block.text), _ITEM_CHARS * bool(block.links)) for block in items)
    return item_chars > chars * (6 if is_a_thing else 2)


def _is_a_wreck(old: list[Block], new: list[Block]) -> bool:
    """As when a database error stands in the theme's frame. One paragraph that is cut down in its place is none."""
    before, after = ({block.text: block.place for block in each if block.kind is not Kind.TITLE} for each in (old, new))
    size, is_rewritten = sum(map(len, after)), len(before) == 1 and set(before.values()) <= set(after.values())
    return not is_rewritten and before.keys().isdisjoint(after) and size < min(_ERROR_CHARS, sum(map(len, before)) / 2)


def _phrases(blocks: Sequence[Block]) -> set[object]:
    words = [word for block in blocks for word in block.text.split()]
    return {*words, *pairwise(words), *(link for block in blocks for link in block.links)}


def _quote(changes: list[_Change]) -> str:
    """The words between what the two sides have in common at their start and at their end."""
    old: list[str] = []
    new: list[str] = []
    for block, is_added in changes:
        (new if is_added else old).extend(block.text.split() or block.links)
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


def _shortened(words: list[str]) -> str:
    text = " ".join(words[:_QUOTED_WORDS])[:200]
    return text + " …" * (len(words) > _QUOTED_WORDS)
