"""`audit`, and its findings in words."""

import logging
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from crawler.urls.spelling import printable, readable
from sitemapper.auditor.report import (
    FINDING_KINDS,
    ORPHAN_KINDS,
    BadTag,
    Broken,
    Doubt,
    Finding,
    Fixed,
    Gone,
    Move,
    Orphan,
    RedirectChain,
    Report,
    SitemapProblem,
    Unindexable,
    with_further_pages,
)
from sitemapper.cli.app import START_URL, Command
from sitemapper.cli.printing import counted, progress_line
from sitemapper.cli.running import run_async
from sitemapper.cli.streams import tell
from sitemapper.errors import Exit
from sitemapper.settings import Settings

# The heading of each kind, and how many of its findings are shown without --verbose.
_HEADINGS = {
    "moves": ("Old addresses that do not arrive safely", 10),
    "orphans": ("Orphans, which no link reaches", 10),
    "unconfirmed": ("Unconfirmed orphans, which an unread page may link to", 10),
    "missing": ("Linked, but missing from the sitemap", 5),
    "stale": ("Stale in the sitemap", 5),
    "failing": ("Failing in the sitemap", 5),
    "broken": ("Broken links to this site's pages", 10),
    "unindexable": ("Clicked in search, but closed to search engines", 5),
    "bad_tags": ("Canonical and hreflang tags that search engines will ignore", 5),
    "doubts": ("Doubts, which we would leave out against the site's own word", 5),
    "gone": ("Gone, but still requested", 5),
    "redirect_chains": ("Redirect chains", 3),
    "deep": ("Five or more clicks deep", 0),
    "single_link": ("Linked from one page only", 0),
}
_ALWAYS_TOLD = ("orphans", "missing", "stale", "broken")  # Even when there are none.
_NEEDS = {
    **dict.fromkeys(ORPHAN_KINDS, "a source"),
    **dict.fromkeys(("stale", "failing"), "a sitemap"),
    "moves": "old addresses that could be asked, from --moved-from",
    "missing": "a whole sitemap",
    "unindexable": "an export with clicks",
    "gone": "a log, or an export with clicks",
}
_SHOWN_FIXED = _SHOWN_KINDS = 5

log = logging.getLogger(__name__)


@Command(
    url_help=START_URL,
    settings="Files, -adopt, public_url, Scope, -seed, -changed, -drop_unlinked, Speed, Access, JavaScript, Audit, "
    "Messages",
    examples=[
        "https://example.com --html report.html",
        "https://example.com --log /var/log/nginx/access.log --docroot /var/www/html",
        "https://example.com --fail-on orphans --fail-on broken",
    ],
)
def audit(settings: Settings) -> int:
    """Find unlinked pages, broken links and mistakes in the sitemap. Publishes nothing."""
    from sitemapper.auditor.reports.data import write_json
    from sitemapper.jobs.auditing import run_audit

    with progress_line(settings) as on_progress:
        report = run_async(run_audit(settings, on_progress))
    kinds = {*settings.fail_on, *(["unconfirmed"] if "orphans" in settings.fail_on else [])}
    unchecked = [kind for kind in settings.fail_on if report.checked[kind] == "none"]
    has_failed = unchecked or any(report.new[kind] if report.new else len(getattr(report, kind)) for kind in kinds)
    if settings.json:
        write_json(report, sys.stdout)
    elif has_failed or not settings.quiet:
        for line in _lines(report, settings):
            print(line)
    for kind in unchecked:
        tell(f"Error: --fail-on {kind} fails, since this could not be checked. It needs {_NEEDS[kind]}.")
    for kind in () if has_failed else settings.fail_on:
        if report.checked[kind] == "partial":
            log.warning("--fail-on %s passes, but this was only partly checked. The audit's notes say why.", kind)
    return Exit.FINDINGS if has_failed else Exit.DONE


def _lines(report: Report, settings: Settings) -> Iterator[str]:
    pages, requests = counted(report.pages, "linked page"), counted(report.requests, "request")
    if arrivals := report.arrivals:
        clicks = (
            f", with {arrivals.safe_clicks:,} of their {counted(arrivals.clicks, 'click')}" if arrivals.clicks else ""
        )
        yield f"Old addresses that arrive safely: {arrivals.safe:,} of {report.moves_checked:,}{clicks}."
    yield f"Audited {readable(report.url)}: {pages} that search engines may list, {requests}."
    if report.sources:
        yield "Compared with: " + ", ".join(f"{name} ({counted(n, 'URL')})" for name, n in report.sources.items()) + "."
    if report.sitemaps:
        yield "Sitemap: " + ", ".join(map(readable, report.sitemaps[:5])) + ", ..." * (len(report.sitemaps) > 5)
    yield ""
    for kind in FINDING_KINDS:
        findings, (heading, shown) = getattr(report, kind), _HEADINGS[kind]
        if (findings or kind in _ALWAYS_TOLD) and (kind != "single_link" or settings.verbose):
            yield f"{heading}: {_count(report, kind)}"
            new_first = chain((f for f in findings if f.is_new), (f for f in findings if not f.is_new))
            yield from _some(new_first if report.new else findings, len(findings), shown, settings)
    if len(report.orphan_kinds) < sum(report.orphan_kinds.values()):
        kinds = [f"{printable(kind)} ({count:,})" for kind, count in islice(report.orphan_kinds.items(), _SHOWN_KINDS)]
        yield "Orphans by kind: " + ", ".join(kinds) + ", ..." * (len(report.orphan_kinds) > len(kinds))
    if since := report.progress:
        yield f"Fixed since the baseline{f' of {since.date}' if since.date else ''}: {since.fixed:,}"
        yield from _some(report.fixed, len(report.fixed), _SHOWN_FIXED, settings)
        unsettled = f", {since.unsettled:,} changed or not checked again" if since.unsettled else ""
        yield (
            f"Of its {counted(since.before, 'finding')}: {since.fixed:,} fixed, {since.remaining:,} remaining"
            f"{unsettled}. New: {since.new:,}."
        )
    if report.ignored:
        yield f"Left out by --ignore: {report.ignored:,}"
    if report.notes:
        yield ""
        yield from (f"Note: {printable(note)}" for note in report.notes)
    yield from (f"Wrote {printable(file)}" for file in (settings.html, settings.csv, settings.redirect_map) if file)


def _count(report: Report, kind: str) -> str:
    """A bare number would mislead where not everything could be checked."""
    count, coverage = len(getattr(report, kind)), report.checked[kind]
    if coverage == "none":
        return f"not checked, since that needs {_NEEDS[kind]}"
    text = f"{count:,}" if count else "none confirmed" if kind == "orphans" and report.unconfirmed else "none"
    if report.new and count:
        text += f", {report.new[kind]:,} new"
    return f"{text} (partly checked; see the notes)" if coverage == "partial" else text


def _some(findings: Iterable[Finding | Fixed], count: int, shown: int, settings: Settings) -> Iterator[str]:
    groups = ((finding, []) for finding in findings) if settings.verbose else with_further_pages(findings)
    told = 0
    for finding, further in islice(groups, None if settings.verbose else shown):
        new = "new: " if isinstance(finding, Finding) and finding.is_new else ""
        about = "; ".join([*_about(finding), *([f"leads to {counted(len(further), 'further page')}"] * bool(further))])
        yield f"  {new}{readable(finding.url)}" + (f"  ({about})" if about else "")
        told += 1 + len(further)
    if 0 < told < count:
        yield f"  and {count - told:,} more (--verbose, --html, --csv or --json has them all)"


def _about(finding: Finding | Fixed) -> Iterator[str]:
    match finding:
        case Orphan(sources=sources, link_from=link_from):
            yield f"known from {', '.join(sources) or 'another orphan'}"
            yield from _demand(finding)
            yield from (f"link it from {readable(page)}" for page in link_from[:1])
        case Move(problem=problem, target=target, suggestion=suggestion):
            cause = f", {finding.reason}" if problem in ("lost", "to_unindexable") else ""
            yield problem + cause + (f": {readable(target)}" if target else "")
            yield from [counted(finding.clicks, "search click")] if finding.clicks else ()
            yield from [f"by {finding.evidence}, it is now {readable(suggestion)}"] if suggestion else ()
        case Gone():
            yield from _demand(finding)
        case SitemapProblem(reason=reason, target=target):
            yield f"{reason}: {readable(target)}" if target else reason
        case Unindexable(reason=reason, clicks=clicks, target=target):
            yield f"{reason}: {readable(target)}" if target else reason
            yield counted(clicks, "search click")
        case BadTag(tag=tag, detail=detail, target=target):
            yield f"{tag} {readable(target)}" if target else tag
            yield detail[0].lower() + detail[1:]
        case Doubt(reason=reason, named_by=named_by, kind=kind):
            yield f"{reason}, of the kind {printable(kind)}"
            yield f"named by {', '.join(named_by)}"
        case Broken(linked_from=[first, *_], anchor_texts=[text, *_]):
            yield str(finding.status if finding.status and finding.status >= 400 else finding.reason)
            if finding.target:
                yield f"after a redirect to {readable(finding.target)}"
            more = f" and {finding.links - 1:,} more" if finding.links > 1 else ""
            link = f'"{printable(text)}"' if text else "a link with no text"
            yield f"{link} on {readable(first)}{more}"
        case RedirectChain(hops=hops):
            yield f"{len(hops)} redirects to {readable(hops[-1])}"
        case Fixed(was=was):
            yield f"was in {was}"


def _demand(finding: Orphan | Gone) -> Iterator[str]:
    if finding.clicks:
        yield counted(finding.clicks, "search click")
    if finding.hits:
        by_people = "" if finding.visits is None else f", {finding.visits:,} by people"
        last = f", the last on {finding.last_requested}" if finding.last_requested else ""
        yield counted(finding.hits, "hit") + by_people + last
