"""Whether a page's canonical holds."""

from crawler.judge.pages import Pages
from crawler.judge.rules import error_page
from crawler.reasons import MAX_REDIRECTS, Reason
from crawler.store.frontier import WAITING

_NOT_ASKED = (None, WAITING, Reason.OUT_OF_SCOPE, Reason.NOT_REACHED)
_BAD_TARGET = "its target cannot be listed"


def canonical_fault(page: int, target: int, site: Pages) -> str | None:
    """Why the canonical of `page` must be ignored; None if it holds."""
    # If a later canonical is the faulty one, the page that has it is listed, and is a good target.
    met, has_passed_a_page = {page}, False
    while target not in met and len(met) <= MAX_REDIRECTS:
        met.add(target)
        if not (step := site.get(target)):
            return None if has_passed_a_page or site.store.outcome(target) in _NOT_ASKED else _BAD_TARGET
        row = step.row
        is_listable = row.is_indexable and (row.id == site.start or not error_page(step))
        if not is_listable and row.outcome != Reason.REDIRECT:
            return None if has_passed_a_page else _BAD_TARGET
        if row.target_url and not row.target_url.startswith("/"):
            return None if is_listable else _BAD_TARGET
        if row.target is None:
            return None
        target, has_passed_a_page = row.target, has_passed_a_page or is_listable
    return "it loops" if target == page or not has_passed_a_page else None
