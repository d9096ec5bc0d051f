"""Pages that could link to an orphan: its nearest section, and pages with like titles."""

import heapq
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

_MAX_PAGES_PER_WORD = 50  # A word in more titles, such as the site's name, says nothing about a page.
_MIN_SHARED = 0.3  # Of the weight of the title's telling words.
_INDEX_NAMES = ("/", "", "/index.html", "/index.php", ".html")
_WORD = re.compile(r"[^\W\d_]{3,}")
_MARKS = re.compile("[\u0300-\u036f\u0640\u064b-\u065f\u200c]")  # Accents, Arabic vowel signs and the half-space.


def section_paths(path: str) -> Iterator[str]:
    """Where the front pages of a page's sections may be, nearest first. The site's front page is not among them."""
    location, has_query, _ = path.partition("?")
    if has_query and location != "/":
        yield location
    folder = location.rstrip("/")
    while folder := folder.rpartition("/")[0]:
        yield from (folder + name for name in _INDEX_NAMES)


def title_words(title: str) -> set[str]:
    plain = _MARKS.sub("", unicodedata.normalize("NFKD", title[:300])).replace("ي", "ی").replace("ك", "ک")
    return set(_WORD.findall(plain.casefold()))


class TitleIndex:
    """The linked pages by the words of their titles. It holds only words that an orphan's title has too."""

    def __init__(self, orphan_titles: Iterable[str], pages: Iterable[tuple[int, str]]) -> None:
        self._pages: dict[str, list[int]] = {word: [] for title in orphan_titles for word in title_words(title)}
        self._total = 0
        for page_id, title in pages if self._pages else ():
            self._total += 1
            for word in title_words(title) & self._pages.keys():
                self._pages[word].append(page_id)
                if len(self._pages[word]) > _MAX_PAGES_PER_WORD:
                    del self._pages[word]

    def most_like(self, title: str, count: int) -> list[int]:
        """The ids of the pages that share the most of the title's words. A rare word weighs more."""
        scores: Counter[int] = Counter()
        whole = 0.0
        for word in sorted(title_words(title)):
            if (pages := self._pages.get(word)) is not None and 2 * len(pages) <= self._total:
                weight = math.log(1 + self._total / max(1, len(pages)))
                whole += weight
                scores.update(dict.fromkeys(pages, weight))
        like = (page for page, score in scores.items() if score >= _MIN_SHARED * whole)
        return heapq.nlargest(count, like, key=scores.__getitem__)
