"""Bot walls and holding pages that answer 200, known by what they do: unrelated pages suddenly show the same."""

from typing import Generic, NamedTuple, TypeVar

from crawler.page.facts import Parsed
from crawler.store.pages import StoredPage

T = TypeVar("T")

MAX_WAITING = 100


class Replacement(NamedTuple):
    """A short page that has come in place of another."""

    shows: int  # A digest that all the answers of one wall share.
    is_blatant: bool  # It has another title, or says noindex. Otherwise it may well be an edit.


def replacement(before: StoredPage, parsed: Parsed) -> Replacement | None:
    """None if it looks like an edit, which keeps most of the text, or the title and most of the links."""
    if parsed.stock_digest is None or parsed.text_digest == before.text_digest:
        return None
    has_lost_links = 2 * (len(parsed.links) + len(parsed.nofollow_links)) < before.link_count
    if before.text_chars is None:  # It was a document, or format 1 did not measure it.
        was_document = before.body_digest is None
        return Replacement(parsed.stock_digest, is_blatant=True) if was_document or has_lost_links else None
    is_shorter = 2 * parsed.text_chars < before.text_chars
    if parsed.title_digest == before.title_digest:
        is_hidden = parsed.noindex_from is not None and before.noindex_from is None
        return Replacement(parsed.stock_digest, is_blatant=is_hidden) if is_shorter else None
    if not (is_shorter or has_lost_links):
        return None
    # A wall has no links. Its text may quote the address or a random token, but its title stays the same.
    return Replacement(parsed.stock_digest if parsed.links else parsed.title_digest, is_blatant=True)


class _Waiting(NamedTuple, Generic[T]):
    shows: int
    earlier_text: int
    answer: T


class Walls(Generic[T]):
    """Holds back the answers that look replaced, until enough are alike to show a wall or the crawl runs dry."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._waiting: list[_Waiting[T]] = []

    def is_wall(self, shows: int) -> bool:
        return shows in self._known

    def hold(self, replaced: Replacement, earlier_text: int, answer: T) -> list[T]:
        """Returns the answers that need wait no longer; ask `is_wall` about each."""
        shows = replaced.shows
        self._waiting.append(_Waiting(shows, earlier_text, answer))
        alike = [each for each in self._waiting if each.shows == shows]
        if shows in self._known or len({each.earlier_text for each in alike}) >= (2 if replaced.is_blatant else 3):
            self._known.add(shows)
            self._waiting = [each for each in self._waiting if each.shows != shows]
            return [each.answer for each in alike]
        return [self._waiting.pop(0).answer] if len(self._waiting) > MAX_WAITING else []

    def release(self) -> list[T]:
        waiting, self._waiting = self._waiting, []
        return [each.answer for each in waiting]
