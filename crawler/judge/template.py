"""The template: what stands on more than half of a site's paths. The rest is a page's own."""

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest

from crawler.page.digests import digest
from crawler.page.outline import Outline
from crawler.urls.relations import location, plainness

SAMPLE_PATHS = 100
MAX_SAMPLED_CHARS = 100_000  # One index of all pages takes as long to outline as the whole rest of the sample.
_FEW_PATHS = 3


def sample(pages: Iterable[tuple[int, str]]) -> list[int]:
    """Of ids and keys, the plainest page of some paths. A digest picks them, so every night picks the same."""
    by_path: dict[int, tuple[int, str]] = {}
    first_pages: list[int] = []
    last = None  # No later path can be among the picked.
    for url_id, key in pages:
        path = digest(location(key))
        if last is None or path <= last:
            if path not in by_path or plainness(key) < plainness(by_path[path][1]):
                by_path[path] = url_id, key
            if len(by_path) > 2 * SAMPLE_PATHS:
                by_path = dict(nsmallest(SAMPLE_PATHS, by_path.items()))
                last = max(by_path)
        if len(first_pages) < SAMPLE_PATHS:
            first_pages.append(url_id)
    if len(by_path) <= _FEW_PATHS:  # One script serves the whole site.
        return first_pages
    return [url_id for _, (url_id, _) in nsmallest(SAMPLE_PATHS, by_path.items())]


def find_template(pages: Iterable[Outline], size: int) -> frozenset[int | str]:
    uses = Counter(part for page in pages for part in set(page.parts()))
    return frozenset(part for part, count in uses.items() if count > max(2, size / 2))
