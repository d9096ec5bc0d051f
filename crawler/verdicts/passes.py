"""The passes, in order. A pass sees the verdicts of those before it, and the first verdict on a URL stands."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from crawler.learning.pages import Standing
from crawler.page.addresses import steady_media
from crawler.reasons import Reason
from crawler.store.tables import Tables
from crawler.store.verdicts import Judged, Verdict
from crawler.urls.patterns import Patterns
from crawler.urls.rules import Rules
from crawler.verdicts.canonicals import canonical_fault, warn_of_canonicals

THEME_IMAGE_PAGES = 5
_MAX_PATTERNS = 500


@dataclass(frozen=True, slots=True)
class Evidence:
    tables: Tables
    rules: Rules
    start_path: str
    landing: str | None  # Where the site sends made-up addresses.
    error_texts: frozenset[int]  # The text digests of its sections' own "not found" pages.


def start_page(evidence: Evidence) -> Iterator[Verdict]:
    """It is fetched for its links even if the rules are against it."""
    if objection := evidence.rules.objection(evidence.start_path):
        yield Verdict(evidence.tables.frontier.start, objection.reason, objection.detail, pattern=objection.pattern)


def redirect_loops(evidence: Evidence) -> Iterator[Verdict]:
    return (Verdict(url_id, Reason.REDIRECT_LOOP) for url_id in evidence.tables.verdicts.endless_redirects())


def error_pages(evidence: Evidence) -> Iterator[Verdict]:
    tables, is_spared = evidence.tables, evidence.rules.always_list.match
    for page in tables.verdicts.sounding_missing() if evidence.error_texts else ():
        if page.text_digest in evidence.error_texts and page.id != tables.frontier.start and not is_spared(page.path):
            yield Verdict(page.id, Reason.SOFT_404)
    # Missing URLs redirect here and no page links here, so it is the site's error page.
    landing = evidence.landing
    if landing and tables.frontier.outcome_of(landing) is Reason.OK and not is_spared(landing):
        [url_id] = tables.urls.ids([landing])
        is_start = url_id in (tables.frontier.start, tables.verdicts.step(tables.frontier.start).target)
        if not is_start and url_id not in tables.pages.all_links(but_from=url_id):
            yield Verdict(url_id, Reason.SOFT_404)


def canonicals(evidence: Evidence) -> Iterator[Verdict]:
    verdicts = evidence.tables.verdicts
    ignored: dict[str, tuple[int, str]] = {}
    for page in verdicts.canonicals():
        if fault := page.target and canonical_fault(page.id, page.target, verdicts.step):
            count, example = ignored.get(fault, (0, page.path))
            ignored[fault] = count + 1, example
        else:
            yield Verdict(page.id, Reason.CANONICAL, target=page.target, target_url=page.target_url)
    for fault, (count, example) in ignored.items():
        warn_of_canonicals(fault, count, example)


def learned(evidence: Evidence) -> Iterator[Verdict]:
    """Views, copies and forms, and the thin pages that it took to find a run of them endless."""
    verdicts = evidence.tables.verdicts
    patterns = verdicts.patterns_passed_over(_MAX_PATTERNS)
    cut, narrowly_cut = Patterns(patterns), Patterns(pattern for pattern in patterns if pattern != "/*")
    for page in verdicts.judged():
        if page.standing is not Standing.DOUBTFUL:
            reason = Reason(page.standing.value)
            yield Verdict(page.id, reason, None, page.original, page.original_path, is_junk=_was_never_a_page(page))
        elif pattern := (cut if page.is_linked else narrowly_cut).match(page.path):
            yield Verdict(page.id, Reason.TRAP, pattern=pattern, is_junk=_was_never_a_page(page))


def _was_never_a_page(page: Judged) -> bool:
    """A broken site may turn its real pages into forms or copies, and that is a loss for the guard to count."""
    if "?" in page.path and page.is_from_format_1:
        return True  # Format 1 cannot tell a change from noise.
    return not page.has_changed


def same_bytes(evidence: Evidence) -> Iterator[Verdict]:
    """The learner does not see pages whose canonical is ignored, and may miss a copy among many of one title."""
    for _, pages in groupby(evidence.tables.verdicts.same_bytes(), key=lambda page: page.body_digest):
        plainest = next(pages)
        for page in pages:  # noqa: B031 - the rest of the group.
            if page.is_fetched and not evidence.rules.always_list.match(page.path):
                yield Verdict(page.id, Reason.DUPLICATE, target=plainest.id, target_url=plainest.path)


def unlisted(evidence: Evidence) -> Iterator[Verdict]:
    unlist = evidence.rules.unlist
    for url_id, path in evidence.tables.verdicts.listable() if unlist else ():
        if pattern := unlist.match(path):
            yield Verdict(url_id, Reason.UNLISTED, f"--unlist {pattern}", is_junk=True)


PASSES: list[Callable[[Evidence], Iterator[Verdict]]] = [
    start_page,
    redirect_loops,
    error_pages,
    canonicals,
    learned,
    same_bytes,
    unlisted,
]


def give_verdicts(evidence: Evidence) -> None:
    evidence.tables.verdicts.clear()
    for each in PASSES:
        evidence.tables.verdicts.add(each(evidence))


def find_theme_images(tables: Tables) -> None:
    """Those that many listed pages have, or most of a small site's. The translations of one page count as one."""
    shares = (
        (address, 1 / max(len(details.alternates) - 1, 1))
        for details in tables.verdicts.details_of_listable()
        for address in set(map(steady_media, details.images))
    )
    tables.pages.find_theme_images(shares, min(THEME_IMAGE_PAGES, max(3, tables.verdicts.count_listable() / 2 + 0.5)))
