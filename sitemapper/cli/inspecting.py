"""`pages`, `explain`, `changes` and `status`, which read the state."""

import sys
from typing import Annotated

from typer import Argument, Option

from crawler.urls.spelling import printable, readable
from sitemapper.cli.app import Command
from sitemapper.cli.printing import print_aligned, print_json, print_rows
from sitemapper.cli.streams import tell
from sitemapper.errors import Exit
from sitemapper.jobs import explaining
from sitemapper.jobs.inspecting import PageRow, list_kinds, list_pages
from sitemapper.jobs.monitoring import Change, SiteStatus, list_changes, site_statuses
from sitemapper.publish.summary import KindRow
from sitemapper.settings import Settings

_SITE = "The site. By default the one that was crawled last."
_ADDRESS = Argument(metavar="ADDRESS", help="A URL of the site, or just its path.")
_REASON = Option("--reason", metavar="REASON", help="Only URLs with this reason, such as noindex. Repeatable.")
_KINDS = Option("--kinds", help="A row for each kind of URL and reason: the whole site on about one screen.")
_DOUBTS = Option("--doubts", help="Only what we left out though the menu, a seed or an adopted sitemap names it.")
_SINCE = Option("--since", metavar="WHEN", help="A date, a time, or an age in s, m, h or d.")
_MAX_AGE = Option("--max-age", metavar="AGE", help="A site is overdue if no run has ended for so long, as 36h.")
_CHECK = Option("--check", help="Fetch each site's sitemap, and compare it with what was written.")
_HEADINGS = ("Site", "Last run", "Result", "Listed", "Changes", "Recent runs")
_TREND_RUNS = 7
_RESULTS = {code.value: code.name.lower().replace("_", " ") for code in Exit} | {0: "ok", 1: "failed"}  # 1 is a crash.


@Command(
    url_help=_SITE,
    settings="Files, -adopt, json, quiet",
    only_prints=True,
    examples=["https://example.com > pages.csv", "--kinds", "--reason noindex --reason not_found --json"],
)
def pages(
    settings: Settings,
    reasons: Annotated[list[str] | None, _REASON] = None,
    kinds: Annotated[bool, _KINDS] = False,
    doubts: Annotated[bool, _DOUBTS] = False,
) -> int:
    """Print every URL of the latest crawl as CSV, and why it is or is not listed. Uses no network."""
    if not kinds:
        with list_pages(settings, reasons or (), doubts=doubts) as rows:
            print_rows(PageRow, rows, settings)
        return Exit.DONE
    found = list_kinds(settings, reasons or (), doubts=doubts)
    if sys.stdout.isatty() and not settings.json:  # CSV is hard to read by eye.
        cells = [(row.kind, row.reason, f"{row.count:,}", readable(row.example)) for row in found]
        print_aligned([KindRow.__struct_fields__, *cells])
    else:
        print_rows(KindRow, found, settings)
    return Exit.DONE


@Command(settings="Files, -adopt, json", examples=["https://example.com/about", "/about --out /var/www/html"])
def explain(settings: Settings, address: Annotated[str, _ADDRESS]) -> int:
    """Say why a URL is or is not listed, and how links lead to it. Uses no network."""
    answer = explaining.explain(address, settings)
    if settings.json:
        print_json(answer)
        return Exit.DONE
    print(readable(answer.url))
    print(_verdict(answer))
    print(readable(answer.message))
    if answer.news:
        print(readable(answer.news))
    if answer.edit and answer.edited_at:
        print(f"Last edit, seen on {answer.edited_at:%Y-%m-%d at %H:%M} UTC: {readable(answer.edit)}.")
    for change in answer.ignored:
        print(f'Ignored a change in "{readable(change.text)}": {change.why}.')
    if len(answer.path) > 1:
        print("Shortest way from the start page:", *map(readable, answer.path), sep="\n  ")
    return Exit.DONE


def _verdict(answer: explaining.Explanation) -> str:
    if not answer.listed:
        return "It would be listed." if answer.would_be_listed else f"Not listed ({answer.reason})."
    date = f"lastmod {answer.lastmod}" if answer.lastmod else "no lastmod"
    listed = f"Listed in {answer.file or 'the sitemap'}, with {date}."
    return listed if answer.would_be_listed else f"{listed} It would be removed."


@Command(
    url_help=_SITE,
    settings="Files, -adopt, json, quiet",
    only_prints=True,
    examples=["https://example.com --since 7d", "--since 2026-03-01 --json"],
)
def changes(settings: Settings, since: Annotated[str, _SINCE] = "7d") -> int:
    """Print what was added to the sitemap, changed and removed lately, as CSV. Uses no network."""
    with list_changes(settings, since) as rows:
        print_rows(Change, rows, settings)
    return Exit.DONE


@Command(
    settings="state, proxy, ca_bundle, timeout, json, quiet",
    examples=["--max-age 36h --check --quiet", "--state /var/lib/sitemapper --json"],
)
def status(
    settings: Settings, max_age: Annotated[str | None, _MAX_AGE] = None, check: Annotated[bool, _CHECK] = False
) -> int:
    """Show how the latest runs of each site went. Exits with 1 if a site has a problem, or none is on record."""
    sites = site_statuses(settings, max_age=max_age, check=check)
    troubled = [site for site in sites if site.problems]
    if not sites:
        tell(
            "No run is on record; dry runs do not count. Crawl first, run this as the user who crawls, or give --state."
        )
    if settings.json:
        print_json({"sites": sites})
    elif shown := troubled if settings.quiet else sites:
        print_aligned([_HEADINGS, *map(_row, shown)])
        for site in shown:
            if notes := _notes(site, max_age):
                print(f"\n{_name(site)}:", *map(printable, notes.split("\n")), sep="\n  ")
    return Exit.FINDINGS if troubled or not sites else Exit.DONE


def _notes(site: SiteStatus, max_age: str | None) -> str:
    notes = [
        site.error,
        f"No run has ended in the last {max_age}. Check that its job still starts." * ("overdue" in site.problems),
        site.check_error,
        *(f"Warning: {warning}" for warning in site.warnings),
        f"Its state is {site.state}." * bool(site.problems),
    ]
    return "\n".join(filter(None, notes))


def _name(site: SiteStatus) -> str:
    return readable(site.url or site.state)


def _row(site: SiteStatus) -> tuple[str, ...]:
    last = site.runs[0] if site.runs else None
    result = "unknown" if site.exit is None else _RESULTS.get(site.exit, "failed")
    others = [problem.replace("_", " ") for problem in site.problems if problem != "failed"]
    result = ", ".join(others if others and not site.exit else [result, *others])
    trend = ["x" if run.listed is None else f"{run.listed:,}" for run in site.runs[:_TREND_RUNS]]
    return (
        _name(site),
        f"{last.time.astimezone():%Y-%m-%d %H:%M}" if last else "",
        f"{result}, now running" if site.is_running else result,
        "" if site.listed is None else f"{site.listed:,}",
        f"+{last.added:,} ~{last.changed:,} -{last.removed:,}" if last and last.listed is not None else "",
        " ".join(reversed(trend)),
    )
