"""Counting which blocks many pages share. Those are the template; the rest is a page's own."""

from dataclasses import dataclass

from crawler.page.digests import short_digest, without_numbers
from crawler.page.outline import SHORT_CHARS, Link, Outline, Part, Role, link_key
from crawler.urls.relations import location, plainness

TEMPLATE_NAMES = 4  # A block is template once pages of so many different names have it. Views share one name.
TEMPLATE_PAGES = 60  # Or so many pages, for a site that has one title throughout.
LABEL_PAGES = 3
ENDING_FOLDERS = 6
_MAX_ENTRIES = 120_000


@dataclass(slots=True)
class _BlockCount:
    pages: int = 0
    plain_pages: int = 0  # Those without a query.
    names: int = 0  # One bit of 60 for each name, which counts a few of them in one number.
    plainest: str | None = None  # Of the pages that have it. Kept for titles and long texts.


class Census:
    """Its answers do not depend on the order of the pages, until it is full. Then it forgets the rarest blocks, which
    makes pages look more original than they are, and so errs towards listing them.
    """

    def __init__(self) -> None:
        self._entries: dict[int, _BlockCount] = {}
        self._pages = self._plain_pages = self._names = 0
        self._named: set[int] = set()
        self._on_start_page: set[int] = set()

    def add(self, path: str, outline: Outline, *, is_start: bool) -> None:
        if len(self._entries) > _MAX_ENTRIES:
            self._forget_rarest()
        is_plain = "?" not in path
        self._pages, self._plain_pages = self._pages + 1, self._plain_pages + is_plain
        name = 1 << short_digest(without_numbers(outline.title + outline.heading)) % 60
        self._names |= name
        own = {part.stock for part in outline.parts if part.role is not Role.CARD}
        items = {link_key(path), *(link.target for link in outline.links if link.item_chars)}
        for key in own | items | {_title_key(outline)}:
            if (entry := self._entries.get(key)) is None:
                entry = self._entries[key] = _BlockCount()
            entry.pages += 1
            entry.plain_pages += is_plain
            entry.names |= name
        folder, _, ending = location(path).rstrip("/").rpartition("/")
        self._entries.setdefault(short_digest("/" + ending), _BlockCount()).names |= 1 << short_digest(folder) % 60
        rank = plainness(path)
        for key in [_title_key(outline), *map(_stock, filter(_is_long, outline.parts))]:
            entry = self._entries.setdefault(key, _BlockCount())
            if entry.plainest is None or rank < plainness(entry.plainest):
                entry.plainest = path
        self._named.update(link.target for link in outline.links if link.names_target or is_start)
        if is_start:
            self._on_start_page = {part.exact for part in outline.parts}

    def _forget_rarest(self) -> None:
        kept = sorted(self._entries.items(), key=lambda item: -item[1].pages)[: _MAX_ENTRIES // 2]
        self._entries = dict(kept)
        if len(self._named) > _MAX_ENTRIES:
            self._named.clear()

    def is_in_menu(self, link: Link) -> bool:
        """A list's first items are on most pages too, where most pages are its views."""
        if not self._is_on_most_pages(link.target):
            return False
        entry = self._entries[link.target]
        is_on_plain_pages = self._plain_pages < TEMPLATE_NAMES or 2 * entry.plain_pages > self._plain_pages
        return is_on_plain_pages and 2 * entry.names.bit_count() > self._names.bit_count()

    def _is_on_most_pages(self, key: int) -> bool:
        entry = self._entries.get(key)
        return entry is not None and entry.pages >= LABEL_PAGES and 2 * entry.pages > self._pages

    def is_template(self, part: Part) -> bool:
        if (entry := self._entries.get(part.stock)) is None:
            return False
        is_common = entry.names.bit_count() >= TEMPLATE_NAMES or entry.pages >= TEMPLATE_PAGES
        return is_common or self._is_on_most_pages(part.stock)

    def is_borrowed(self, part: Part) -> bool:
        """Whether a page of another name has it too."""
        entry = self._entries.get(part.stock)
        return entry is not None and entry.names.bit_count() > 1

    def is_stock(self, part: Part) -> bool:
        """Template, or a label: a short text such as "Found 12 results" that a few pages have, numbers apart."""
        entry = self._entries.get(part.stock)
        is_label = part.role is Role.PROSE and part.chars < SHORT_CHARS and entry and entry.pages >= LABEL_PAGES
        return bool(is_label) or self.is_template(part)

    def is_common_ending(self, path: str) -> bool:
        """Whether its last segment is a word that ends the paths in many folders."""
        ending = location(path).rstrip("/").rpartition("/")[2]
        entry = self._entries.get(short_digest("/" + ending))
        return entry is not None and entry.names.bit_count() >= ENDING_FOLDERS and not ending.isdecimal()

    def is_common_title(self, outline: Outline) -> bool:
        entry = self._entries.get(_title_key(outline))
        return entry is not None and entry.pages >= LABEL_PAGES

    def is_on_start_page(self, part: Part) -> bool:
        return part.exact in self._on_start_page

    def is_named(self, path: str) -> bool:
        """Whether a menu or an article links to it, and not only a list that it is a view of."""
        return link_key(path) in self._named

    def lookalikes(self, outline: Outline) -> list[str]:
        """The plainest pages that have this one's title, or its longest texts."""
        texts = sorted((part for part in outline.parts if _is_long(part) and not self.is_template(part)), key=_chars)
        entries = map(self._entries.get, [*map(_stock, texts[:-4:-1]), _title_key(outline)])
        return list(dict.fromkeys(entry.plainest for entry in entries if entry and entry.plainest))


def _title_key(outline: Outline) -> int:
    return short_digest(f"{outline.title}\n{outline.heading}")


def _is_long(part: Part) -> bool:
    return part.role is Role.PROSE and part.chars >= SHORT_CHARS


def _stock(part: Part) -> int:
    return part.stock


def _chars(part: Part) -> int:
    return part.chars
