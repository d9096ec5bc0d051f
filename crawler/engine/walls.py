"""Bot walls, holding pages and garbage that answer 200, known by what they do: they take a real page's place."""

from typing import Generic, NamedTuple, TypeVar

from crawler import clock
from crawler.page.digests import digest
from crawler.page.facts import Parsed
from crawler.reasons import Reason, Verdict
from crawler.store.pages import StoredPage

T = TypeVar("T")

MAX_HELD = 100
_DOUBT_S = 36 * 3600  # A lone page that is replaced for longer than a night is taken to be rewritten.
_NO_TITLE = digest("")


class Replacement(NamedTuple):
    """A page that has come in place of another."""

    shows: int  # A digest that all the answers of one wall share.
    is_blatant: bool = False  # It has another title, or says noindex. Otherwise it may well be an edit.
    is_a_wreck: bool = False  # It has lost its title, or has another and has lost most of its text and links.
    has_shrunk: bool = True


def replacement(before: StoredPage, parsed: Parsed) -> Replacement | None:
    """None if it looks like an edit, which keeps the title and most of the text, or is no short page."""
    if parsed.text_digest == before.text_digest:
        return None
    is_retitled = parsed.title_digest != before.title_digest
    is_untitled = is_retitled and parsed.title_digest == _NO_TITLE and not parsed.links
    if parsed.stock_digest is None:
        return Replacement(parsed.text_digest, True, True) if is_untitled and before.text_chars else None
    has_lost_links = 2 * (len(parsed.links) + len(parsed.nofollow_links)) < before.link_count
    if before.text_chars is None:  # It was a document, or format 1 did not measure it.
        return Replacement(parsed.stock_digest, True) if before.body_digest is None or has_lost_links else None
    is_shorter = 2 * parsed.text_chars < before.text_chars
    is_hidden = parsed.noindex_from is not None and before.noindex_from is None
    if not is_retitled:
        return Replacement(parsed.stock_digest, is_hidden) if is_shorter else None
    if parsed.links and not (is_shorter or has_lost_links):
        shows = parsed.text_digest  # With its numbers and pictures, since "Photo 2 of 5" may become "Photo 2 of 6".
    else:  # A wall with no links may quote the address or a random token, but its title stays the same.
        shows = parsed.stock_digest if parsed.links or not is_shorter else parsed.title_digest
    return Replacement(shows, True, ((is_shorter and has_lost_links) or is_untitled) and not is_hidden, is_shorter)


class Walls(Generic[T]):
    """Holds back the answers that look replaced, until enough are alike to show a wall or the crawl runs dry."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._held: list[tuple[Replacement, int, T]] = []

    def hold(self, replaced: Replacement, earlier_text: int, answer: T) -> list[tuple[Replacement, T]]:
        """Returns the answers that need wait no longer."""
        self._held.append((replaced, earlier_text, answer))
        earlier_texts = {text for each, text, _ in self._held if each.shows == replaced.shows}
        if len(earlier_texts) >= (2 if replaced.is_blatant else 3):
            self._known.add(replaced.shows)
        free = [(each, answer) for each, _, answer in self._held if each.shows in self._known]
        self._held = [held for held in self._held if held[0].shows not in self._known]
        return free or ([self._held.pop(0)[::2]] if len(self._held) > MAX_HELD else [])

    def release(self) -> list[tuple[Replacement, T]]:
        held, self._held = self._held, []
        return [each[::2] for each in held]

    def verdict(self, replaced: Replacement, failing_since: int | None) -> Verdict | None:
        """None if the answer is to be believed."""
        if replaced.shows in self._known:
            return Verdict(Reason.BLOCKED, 200, "unrelated pages suddenly show the same text", rule="wall")
        if replaced.is_a_wreck and (failing_since is None or clock.now() - failing_since < _DOUBT_S):
            return Verdict(Reason.BLOCKED, 200, "its title and most of its text are suddenly gone", rule="wall")
        return None
