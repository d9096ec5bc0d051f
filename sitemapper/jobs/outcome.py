"""Putting a crawl's result into figures and words, above all when it is poor."""

import logging
from collections.abc import Callable

from crawler.engine.crawl import Crawl
from crawler.reasons import FAILURES, MAX_REDIRECTS, Reason, remedy
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, readable
from sitemapper.publish.summary import Summary, Trap

log = logging.getLogger(__name__)

_MAX_TRAPS = 50
_MASS_FAILURE = 0.2


def add_crawl_figures(summary: Summary, crawl: Crawl) -> None:
    """Call it while the draft is there."""
    db, scope = crawl.db, crawl.site.scope
    summary.requests, summary.complete = crawl.site.fetcher.client.requests, crawl.stopped_by is None
    summary.session_params = crawl.session_params
    # SQLite takes `path` from the row with the least value, so the example is the shortest URL.
    for reason, count, path, _ in db.execute(
        """SELECT reason, count(*), path, min(printf('%05d', length(path)) || path) FROM results
           WHERE reason != 'ok' AND key NOT IN (SELECT key FROM draft) GROUP BY reason ORDER BY 2 DESC, 1"""
    ):
        summary.left_out[reason], summary.left_out_examples[reason] = count, scope.loc(path)
    for pattern, count, path, parent, _ in db.execute(
        """SELECT detail, count(*), results.path, parents.path, min(depth) FROM results
           LEFT JOIN urls AS parents ON parents.id = parent WHERE reason = 'trap'
           GROUP BY detail ORDER BY 2 DESC, 1 LIMIT ?""",
        (_MAX_TRAPS,),
    ):
        linked_from = parent and scope.loc(parent)
        summary.traps.append(Trap(pattern=pattern, count=count, example=scope.loc(path), linked_from=linked_from))
    failing = "FROM results WHERE in_grace AND key IN (SELECT key FROM draft)"
    summary.failing = db.value(f"SELECT count(*) {failing}")
    if summary.failing:
        # Where much of a site is failing, even a quiet run should say so.
        is_trouble = summary.failing >= 10 and summary.failing > _MASS_FAILURE * summary.listed
        log.log(
            logging.ERROR if is_trouble else logging.WARNING,
            "%s of the listed pages failed, and stay listed for up to 7 days. For example, %s",
            f"{summary.failing:,}",
            _story(crawl, db.value(f"SELECT id {failing}")),
        )
    elif failures := sum(summary.left_out.get(reason, 0) for reason in FAILURES - {Reason.FORBIDDEN}):
        log.warning("Pages that only the %s failing URLs link to are missing. Crawl again later.", f"{failures:,}")
    if summary.listed == 1 and not crawl.stopped_by:
        log.warning("Only one page is listed. %s", _why_no_more(crawl, summary))


def why_nothing(crawl: Crawl) -> str:
    """Follows the start page to where the trouble is."""
    url_id = crawl.frontier.start
    for _ in range(MAX_REDIRECTS):
        url_id = crawl.db.value("SELECT target FROM results WHERE id = ? AND reason = 'redirect'", url_id) or url_id
    return f"Nothing to list. {_story(crawl, url_id)}"


def _why_no_more(crawl: Crawl, summary: Summary) -> str:
    if not summary.left_out:
        return (
            "It has no links to other pages of the site. If scripts add them, use --render; "
            "if they lead to the site's public address, give that as --public-url."
        )
    reason, count = next(iter(summary.left_out.items()))
    example = crawl.db.value("SELECT id FROM results WHERE reason = ?", reason)
    return f"{count:,} more {'is' if count == 1 else 'are'} left out as {reason}. {_story(crawl, example)}"


def _story(crawl: Crawl, url_id: int) -> str:
    path, value, detail = crawl.db.execute(
        "SELECT path, reason, detail FROM results WHERE id = ?", (url_id,)
    ).fetchone()
    reason = Reason(value)
    if reason is Reason.ROBOTS:
        detail = crawl.site.robots.rule_against(path)
    advice = "" if reason is Reason.CANONICAL and detail.startswith("/") else remedy(reason)
    return f"{readable(crawl.site.scope.origin + path)}: {readable(reason.explain(detail))}. {advice}".rstrip()


def why_dropped(crawl: Crawl) -> Callable[[str], str]:
    def reason_for(key: str) -> str:
        if not key.startswith("/"):
            return Reason.OFF_SITE
        if identity(crawl.site.scope.params.clean(key)) != key:
            return Reason.DUPLICATE  # Of the same URL without a parameter that is now stripped.
        if objection := crawl.site.rules.objection(key):
            return objection[0]
        return str(crawl.db.value("SELECT reason FROM results WHERE key = ?", key) or Reason.UNLINKED)

    return reason_for


def warn_of_foreign_urls(source: str, ours: int, foreign: int, scope: Scope) -> None:
    if foreign:
        log.warning(
            "%s of the %s URLs in %s are not on %s, and are passed over.%s",
            f"{foreign:,}",
            f"{ours + foreign:,}",
            readable(source),
            readable(scope.public_origin),
            "" if ours else " If they are the site's public address, give that as --public-url.",
        )
