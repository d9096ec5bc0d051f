"""Which new page took an old page's place. A wrong redirect is worse than none, so any doubt means no answer."""

import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cache
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from crawler.page.digests import digest
from crawler.page.facts import Block, Kind
from crawler.result import CrawlResult, load_result
from crawler.store import Database
from crawler.stored_html import StoredHtml
from crawler.threads import interruptible
from sitemapper.auditor.move_queries import ComparedPages, OldAddress
from sitemapper.state.open import reading

_PARAGRAPH_CHARS = 30
_MOST_PAGES_PER_PARAGRAPH = 5  # A post's text may be on a few lists too. What is on more pages is the theme's.
_LEAST_SHARE, _LEAST_SHARE_IF_RENAMED = 0.5, 0.7  # Of the text of the longer page.
_SAMPLE_TITLES = 200
_TELLING_SLUG_WORDS = 3  # So many do not meet by chance, as /tag/tea and /shop/tea do.
_WORD = re.compile(r"[^\W_]+")
_TITLE_BREAK = re.compile(r"\s[-|–—·•»«:/]+\s|[|｜]")
_FILE_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:[sx]?html?|php|aspx?|jsp|cfm)$")


def slug_of(path: str) -> str:
    """The words of the last segment. There are none if a query or a number is what names the page."""
    segment = _FILE_ENDING.sub("", unquote(path).casefold()).rstrip("/").rpartition("/")[2]
    return _plain(segment) if "?" not in path and re.search(r"[^\W\d_]", segment) else ""


def site_names(titles: Iterable[str]) -> set[str]:
    """The parts that most titles have."""
    sample = list(islice(filter(None, titles), _SAMPLE_TITLES))
    counts = Counter(part for title in sample for part in set(_title_parts(title)))
    return {part for part, count in counts.items() if count > max(1, len(sample) / 2)}


def name_in(title: str, of_site: set[str]) -> str:
    return " ".join(part for part in _title_parts(title) if part not in of_site)


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def _title_parts(title: str) -> list[str]:
    return list(filter(None, map(_plain, _TITLE_BREAK.split(title))))


def _paragraphs(blocks: Iterable[Block]) -> Iterable[tuple[int, int]]:
    own = (b.text for b in blocks if b.kind in (Kind.TEXT, Kind.CELL) and not (b.is_margin or b.is_in_card))
    return {(digest(text), len(text)) for text in map(_plain, own) if len(text) >= _PARAGRAPH_CHARS}


class Successors:
    def __init__(self, db: Database, result: CrawlResult, old: Callable[[], Iterator[OldAddress]]) -> None:
        self._pages, scope = ComparedPages(db), result.scope
        with closing(_shown(old())) as sample:
            of_site, has_text, count = site_names(title for _, title, _ in sample), False, 0
        with closing(_shown(old())) as pages:
            for each, title, blocks in pages:
                paragraphs = _paragraphs(blocks)
                self._pages.add(each.id, each.key, name_in(title, of_site), slug_of(each.path), paragraphs)
                has_text, count = has_text or bool(paragraphs), count + bool(title or paragraphs)
        html, of_site = StoredHtml(db, scope.origin, scope), site_names(page.details.title for page in result.pages())
        for page in interruptible(result.pages()):
            name = name_in(page.details.title, of_site)
            paragraphs = _paragraphs(html.blocks(page.key) if has_text else ())
            self._pages.add(scope.loc(page.path), page.key, name, slug_of(page.path), paragraphs)
        self._pages.pair(min(_MOST_PAGES_PER_PARAGRAPH, max(1, count // 2)), _LEAST_SHARE)

    def of(self, old: OldAddress) -> tuple[str, str] | None:
        """The new URL, and the evidence for it."""
        pages = self._pages
        if url := pages.only_new_with_its_text(old.id, _LEAST_SHARE_IF_RENAMED):
            return url, "content"
        if (url := pages.only_new_with_same("name", old.id)) and not pages.is_shared_among_old("name", old.id):
            return url, "title"
        if "?" not in old.key and (url := pages.only_new_with_same("key", old.id)):
            return url, "path"
        url, is_telling = (
            pages.only_new_with_same("slug", old.id),
            len(slug_of(old.path).split()) >= _TELLING_SLUG_WORDS,
        )
        return (url, "last_segment") if url and (is_telling or not pages.is_shared_among_old("slug", old.id)) else None


def _shown(addresses: Iterable[OldAddress]) -> Generator[tuple[OldAddress, str, list[Block]], None, None]:
    """Each with the title and the text that it showed, as far as its state knows."""

    @cache
    def crawl_in(state: str) -> tuple[CrawlResult, StoredHtml] | None:
        result = load_result(db := states.enter_context(reading(Path(state))))
        return (result, StoredHtml(db, result.scope.origin, result.scope)) if result else None

    with ExitStack() as states:
        for old in interruptible(addresses):
            if not (crawl := old.state and crawl_in(old.state)):
                yield old, "", []
                continue
            result, html = crawl
            blocks = html.blocks(old.key)  # A state of format 1 has none, and nor has a document.
            title = next((block.text for block in blocks if block.kind is Kind.TITLE), "")
            yield old, title or result.why(old.path).title, blocks
