"""Whether a page's canonical holds."""

import logging
from collections.abc import Callable

from crawler.reasons import MAX_REDIRECTS, Reason
from crawler.store.verdicts import CanonicalStep
from crawler.urls.spelling import readable

log = logging.getLogger(__name__)


def canonical_fault(page: int, target: int, step_at: Callable[[int], CanonicalStep]) -> str | None:
    """Why the canonical of `page` must be ignored; None if it holds."""
    met = {page}
    while target not in met and len(met) <= MAX_REDIRECTS:
        met.add(target)
        step = step_at(target)
        if step.reason in (Reason.OUT_OF_SCOPE, Reason.NOT_REACHED):
            return None
        if not step.is_listable and step.reason != Reason.REDIRECT:
            # If a later canonical is the faulty one, that page is listed, and is a good target.
            return None if _passed_a_page(met - {page, target}, step_at) else "its target cannot be listed"
        if step.leaves_the_site:
            return None if step.is_listable else "its target cannot be listed"
        if step.target is None:
            return None
        target = step.target
    return "it loops" if target == page or not _passed_a_page(met - {page}, step_at) else None


def _passed_a_page(ids: set[int], step_at: Callable[[int], CanonicalStep]) -> bool:
    return any(step_at(url_id).is_listable for url_id in ids)


def warn_of_canonicals(fault: str, count: int, example: str) -> None:
    pages = readable(example) if count == 1 else f"{count:,} pages, such as {readable(example)},"
    log.warning("The canonical of %s is ignored: %s.", pages, fault)
