"""Putting a crawl's result into figures and words, above all when it is poor."""

import logging
from datetime import UTC, datetime

from crawler.engine.crawl import Crawl
from crawler.reasons import FAILURES, JUDGED, SCRIPT_SHELLS, Reason, remedy
from crawler.result import CrawlResult, UrlResult
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, readable, resolve, split_origin
from sitemapper.jobs.inspecting import is_doubt, kind_rows
from sitemapper.publish.summary import LearnedPattern, Summary, Trap
from sitemapper.state.draft import Draft
from sitemapper.state.ledger import Ledger

log = logging.getLogger(__name__)

_MAX_PATTERNS = 50
_SITEMAPS_ASKED = 3
_MASS_FAILURE = 0.2


def add_crawl_figures(summary: Summary, result: CrawlResult, draft: Draft) -> None:
    scope = result.scope
    summary.requests, summary.complete = result.requests, result.stopped_by is None
    summary.unasked, summary.oldest_check = result.unasked, datetime.fromtimestamp(result.oldest_check, UTC).isoformat()
    summary.session_params = list(result.session_params)
    left_out = draft.left_out()
    summary.left_out = {tally.reason: tally.urls for tally in left_out}
    summary.left_out_examples = {tally.reason: scope.loc(tally.example) for tally in left_out}
    for found in result.patterns(_MAX_PATTERNS):
        example, linked_from = scope.loc(found.example), found.linked_from and scope.loc(found.linked_from)
        if found.reason is Reason.TRAP:
            summary.traps.append(
                Trap(pattern=found.pattern, count=found.count, example=example, linked_from=linked_from)
            )
        else:
            summary.learned.append(
                LearnedPattern(pattern=found.pattern, reason=found.reason.value, count=found.count, example=example)
            )
    summary.failing, failing_path = draft.failing()
    if failing_path:
        # Where much of a site is failing, even a quiet run should say so.
        is_trouble = summary.failing >= 10 and summary.failing > _MASS_FAILURE * summary.listed
        log.log(
            logging.ERROR if is_trouble else logging.WARNING,
            "%s of the listed pages failed, and stay listed for up to 7 days. For example, %s",
            f"{summary.failing:,}",
            _describe(result.why(failing_path), scope),
        )
    elif failures := sum(summary.left_out.get(reason, 0) for reason in FAILURES - {Reason.FORBIDDEN}):
        log.warning("%s of the URLs failed, so what only they link is missing. Crawl again later.", f"{failures:,}")
    if summary.listed == 1 and not result.stopped_by:
        log.warning("Only one page is listed. %s", _why_no_more(result, summary))


def add_judgements(summary: Summary, result: CrawlResult, ledger: Ledger, *, is_adopting: bool) -> None:
    """What we left out on our own, for the owner to review."""
    if JUDGED.isdisjoint(summary.left_out):
        return
    summary.kinds = kind_rows(result.kinds(*JUDGED), result.scope)
    adopted = 0
    for url in result.urls(*JUDGED):
        summary.doubts += is_doubt(url, result, ledger)
        adopted += is_adopting and ledger.old_sitemap.has(identity(url.path))
    if adopted:
        log.warning(
            "Our own judgement leaves out %s of the adopted URLs. Look at `sitemapper pages --doubts`%s, "
            "and name any real pages with --always-list.",
            f"{adopted:,}",
            " before you publish" if summary.dry_run else "",
        )


def why_nothing(result: CrawlResult) -> str:
    start = result.start()
    if start.reason is Reason.OK:
        return "Nothing to list: transform dropped every entry."
    return f"Nothing to list. {_describe(start, result.scope)}"


def why_walled_off(result: CrawlResult) -> str:
    return f"Not published, since even the start page cannot be read. {_describe(result.start(), result.scope)}"


def render_hint(result: CrawlResult, was_rendered: bool) -> str:
    """What to add to a refusal that script shells may have caused."""
    if result.is_rendered:
        return ""
    if was_rendered:
        return "\nThe last sitemap was made with --render or --render-only, and this run is without it."
    if any(url.detail in SCRIPT_SHELLS for url in result.urls(Reason.OK, Reason.BLOCKED, *JUDGED)):
        return "\nSome pages are empty until scripts run. If the site is now built that way, add --render."
    return ""


def _why_no_more(result: CrawlResult, summary: Summary) -> str:
    if not summary.left_out:
        return (
            "It has no links to other pages of the site. If scripts add them, use --render; "
            "if they lead to the site's public address, give that as --public-url."
        )
    reason, count = next(iter(summary.left_out.items()))
    example = result.why(split_origin(summary.left_out_examples[reason])[1])
    return f"{count:,} more {'is' if count == 1 else 'are'} left out as {reason}. {_describe(example, result.scope)}"


def _describe(url: UrlResult, scope: Scope) -> str:
    """The URL, its reason and the remedy."""
    is_on_site = url.reason is Reason.CANONICAL and (url.target or "").startswith("/")
    cause = url.reason.explain(url.detail or url.target or url.pattern)
    return (
        f"{readable(scope.origin + url.path)}: {readable(cause)}. {'' if is_on_site else remedy(url.reason)}".rstrip()
    )


def warn_if_start_page_leaves(result: CrawlResult, draft: Draft) -> None:
    """It is one URL, which the guard lets pass, but the one that matters most."""
    start = result.why(result.start_path)
    if start.reason is not Reason.OK and draft.is_lost(identity(result.start_path)):
        log.error("The start page leaves the sitemap. %s", _describe(start, result.scope))


async def other_sitemaps(crawl: Crawl) -> list[str]:
    """Those that robots.txt names, less any that the site turns out not to have. No other host is asked."""
    scope, found = crawl.scope, []

    def may_request(url: str) -> bool:
        return split_origin(url)[0] == scope.origin and crawl.robots.allows(split_origin(url)[1])

    named = filter(None, (resolve(line, scope.public_origin + "/") for line in crawl.robots.sitemaps))
    for url in list(dict.fromkeys(named))[:_SITEMAPS_ASKED]:
        local = scope.origin + split_origin(url)[1]
        is_copy = scope.origin != scope.public_origin  # A copy may lack what the live site has.
        if not is_copy and scope.path_of(url) is not None and may_request(local):
            reply = await crawl.fetcher.follow(local, may_request)
            if reply.reason is Reason.NOT_FOUND:
                continue
        found.append(url)
    return found


def warn_of_other_sitemaps(named: list[str], summary: Summary) -> None:
    """For a first crawl."""
    if others := sorted(named, key=lambda url: url in summary.sitemap_urls):
        log.warning(
            "robots.txt names an existing sitemap. To keep its URLs and dates, add --adopt %s, first with --dry-run.%s",
            readable(others[0]),
            "" if others[0] in summary.sitemap_urls else " Then take its line out of robots.txt.",
        )
