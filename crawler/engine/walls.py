"""Bot walls and holding pages that answer 200, known by what they do: unrelated pages suddenly show the same."""

from typing import Generic, NamedTuple, TypeVar

from crawler.page.facts import Parsed
from crawler.store.pages import StoredPage

T = TypeVar("T")

UNRELATED_PAGES = 3
MAX_WAITING = 100


def looks_replaced(before: StoredPage, parsed: Parsed, links: bytes) -> bool:
    """Whether a short page has come in place of another. An edit keeps the title, the links and most of the text."""
    if parsed.stock_digest is None or before.text_chars is None or parsed.text_digest == before.text_digest:
        return False
    is_shorter = 2 * parsed.text_chars < before.text_chars
    return is_shorter or (parsed.title_digest != before.title_digest and len(links) < len(before.links) / 2 + 1)


class _Waiting(NamedTuple, Generic[T]):
    text: int
    earlier_text: int | None
    answer: T


class Walls(Generic[T]):
    """Holds back the answers that look replaced, until enough are alike to show a wall or the crawl runs dry."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._waiting: list[_Waiting[T]] = []

    def is_wall(self, text: int | None) -> bool:
        return text in self._known

    def hold(self, text: int, earlier_text: int | None, answer: T) -> list[T]:
        """Returns the answers that need wait no longer; ask `is_wall` about each."""
        self._waiting.append(_Waiting(text, earlier_text, answer))
        if len({each.earlier_text for each in self._waiting if each.text == text}) >= UNRELATED_PAGES:
            self._known.add(text)
            alike = [each.answer for each in self._waiting if each.text == text]
            self._waiting = [each for each in self._waiting if each.text != text]
            return alike
        return [self._waiting.pop(0).answer] if len(self._waiting) > MAX_WAITING else []

    def release(self) -> list[T]:
        waiting, self._waiting = self._waiting, []
        return [each.answer for each in waiting]
