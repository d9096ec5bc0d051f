"""Whether a page's canonical holds."""

from collections.abc import Callable
from typing import NamedTuple

from crawler.reasons import MAX_REDIRECTS


class Step(NamedTuple):
    """A URL on the way from a page to its canonical."""

    is_listable: bool = False
    is_redirect: bool = False
    is_unknown: bool = False  # It lies outside the crawl's folder, or the crawl stopped before it.
    target: int | None = None
    leaves_the_site: bool = False


def canonical_fault(page: int, target: int, step_at: Callable[[int], Step]) -> str | None:
    """Why the canonical of `page` must be ignored; None if it holds."""
    met = {page}
    while target not in met and len(met) <= MAX_REDIRECTS:
        met.add(target)
        step = step_at(target)
        if step.is_unknown:
            return None
        if not step.is_listable and not step.is_redirect:
            # If a later canonical is the faulty one, that page is listed, and is a good target.
            return None if _passed_a_page(met - {page, target}, step_at) else "its target cannot be listed"
        if step.leaves_the_site:
            return None if step.is_listable else "its target cannot be listed"
        if step.target is None:
            return None
        target = step.target
    return "it loops" if target == page or not _passed_a_page(met - {page}, step_at) else None


def _passed_a_page(ids: set[int], step_at: Callable[[int], Step]) -> bool:
    return any(step_at(url_id).is_listable for url_id in ids)
