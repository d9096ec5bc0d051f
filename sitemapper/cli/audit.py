import sys
from collections.abc import Iterator
from itertools import islice

from crawler.urls.spelling import printable, readable
from sitemapper.auditor.report import FINDING_KINDS, Broken, Chain, Missing, Orphan, Remote, Report, Stale
from sitemapper.cli.declaring import START_URL, Command
from sitemapper.cli.printing import counted
from sitemapper.cli.progress import progress_line
from sitemapper.cli.running import run_async
from sitemapper.exits import Exit
from sitemapper.settings import Settings

_HEADINGS = {
    "orphans": ("Orphans, which no link reaches", 10),
    "unconfirmed": ("Unconfirmed orphans, which an unread page may link to", 10),
    "missing": ("Linked, but missing from the sitemap", 5),
    "stale": ("Stale in the sitemap", 5),
    "broken": ("Broken links", 10),
    "redirect_chains": ("Redirect chains", 3),
    "deep": ("Five or more clicks deep", 0),
    "single_link": ("Linked from one page only", 0),
}


def run(settings: Settings) -> int:
    """Find unlinked pages, broken links and sitemap drift. Publishes nothing."""
    from sitemapper.auditor.reports.json_report import write_json
    from sitemapper.jobs.auditing import run_audit

    with progress_line(settings) as on_progress:
        report = run_async(run_audit(settings, on_progress))
    kinds = {*settings.fail_on, *(["unconfirmed"] if "orphans" in settings.fail_on else [])}
    has_failed = any(len(getattr(report, kind)) for kind in kinds)
    if settings.json:
        write_json(report, sys.stdout)
    elif has_failed or not settings.quiet:
        for line in _lines(report, settings):
            print(line)
    return Exit.FINDINGS if has_failed else Exit.DONE


def _lines(report: Report, settings: Settings) -> Iterator[str]:
    pages, requests = counted(report.pages, "linked page"), counted(report.requests, "request")
    yield f"Audited {readable(report.url)}: {pages}, {requests}."
    if report.sources:
        yield "Compared with: " + ", ".join(f"{name} ({counted(n, 'URL')})" for name, n in report.sources.items()) + "."
    yield ""
    for kind in FINDING_KINDS:
        findings, (heading, shown) = getattr(report, kind), _HEADINGS[kind]
        if findings or kind in ("orphans", "missing", "stale", "broken"):
            yield f"{heading}: {len(findings):,}" if findings else f"{heading}: {_none(report, kind)}"
        shown = len(findings) if settings.verbose else shown
        yield from (f"  {readable(finding.url)}  {_about(finding)}".rstrip() for finding in islice(findings, shown))
        if 0 < shown < len(findings):
            yield f"  and {len(findings) - shown:,} more (--verbose, --html, --csv or --json has them all)"
    if report.notes:
        yield ""
        yield from (f"Note: {printable(note)}" for note in report.notes)
    yield from (f"Wrote {printable(file)}" for file in (settings.html, settings.csv) if file)


def _none(report: Report, kind: str) -> str:
    """Zero would mislead where nothing could have been found."""
    if kind == "orphans" and not report.sources:
        return "not checked, for want of a source (see the note)"
    if kind in ("missing", "stale") and "sitemap" not in report.sources:
        return "not checked, for want of a sitemap"
    return "none confirmed" if kind == "orphans" and not report.complete else "none"


def _about(finding: Orphan | Missing | Stale | Broken | Chain | Remote) -> str:
    match finding:
        case Orphan(sources=sources, hits=hits):
            known = ", ".join(sources) or "another orphan"
            return f"(known from {known}; {counted(hits, 'hit')})" if hits else f"(known from {known})"
        case Stale(reason=reason, target=target):
            return f"({reason}: {readable(target)})" if target else f"({reason})"
        case Broken(linked_from=[first, *_], anchor_texts=[text, *_]):
            answer = finding.status if finding.status and finding.status >= 400 else finding.reason
            more = f" and {finding.links - 1:,} more" if finding.links > 1 else ""
            return f'({answer}; "{printable(text)}" on {readable(first)}{more})'
        case Chain(hops=hops):
            return f"({len(hops)} redirects to {readable(hops[-1])})"
    return ""


command = Command(
    name="audit",
    run=run,
    own=[START_URL],
    settings=[
        *(
            "Files",
            "public_url",
            "Scope",
            "-seed",
            "-drop_unlinked",
            "Speed",
            "Access",
            "JavaScript",
            "Audit",
            "Messages",
        )
    ],
    examples=[
        "https://example.com --html report.html",
        "https://example.com --log /var/log/nginx/access.log --docroot /var/www/html",
        "https://example.com --fail-on orphans --fail-on broken",
    ],
)
