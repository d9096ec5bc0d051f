import typer

from crawler.urls.spelling import printable, readable
from sitemapper.cli.declaring import Command, parameter
from sitemapper.cli.printing import print_json
from sitemapper.cli.streams import tell
from sitemapper.cli.tables import aligned
from sitemapper.exits import Exit
from sitemapper.jobs.status import SiteStatus, site_statuses
from sitemapper.settings import Settings

_MAX_AGE = typer.Option("--max-age", metavar="AGE", help="A site is overdue if no run has ended for so long, as 36h.")
_CHECK = typer.Option("--check", help="Fetch each site's sitemap, and compare it with what was written.")
_HEADINGS = ("Site", "Last run", "Result", "Listed", "Changes", "Recent runs")
_TREND_RUNS = 7
_RESULTS: dict[int | None, str] = {
    Exit.DONE: "ok",
    Exit.BAD_INPUT: "bad input",
    Exit.NOT_CRAWLED: "not crawled",
    Exit.NOT_PUBLISHED: "not published",
    Exit.BUSY: "busy",
    Exit.NOT_ANNOUNCED: "not announced",
    Exit.INTERRUPTED: "interrupted",
}


def run(settings: Settings, max_age: str | None, check: bool) -> int:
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
        print(*aligned([_HEADINGS, *map(_row, shown)]), sep="\n")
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
    result = _RESULTS.get(site.exit, "failed" if site.has_failed else "unknown")
    others = [problem.replace("_", " ") for problem in site.problems if problem != "failed"]
    result = ", ".join(others if others and not site.has_failed else [result, *others])
    trend = ["x" if run.listed is None else f"{run.listed:,}" for run in site.runs[:_TREND_RUNS]]
    return (
        _name(site),
        f"{last.time.astimezone():%Y-%m-%d %H:%M}" if last else "",
        f"{result}, now running" if site.is_running else result,
        "" if site.listed is None else f"{site.listed:,}",
        f"+{last.added:,} ~{last.changed:,} -{last.removed:,}" if last and last.listed is not None else "",
        " ".join(reversed(trend)),
    )


command = Command(
    name="status",
    run=run,
    own=[parameter("max_age", str | None, _MAX_AGE), parameter("check", bool, _CHECK, False)],
    settings=["state", "proxy", "ca_bundle", "timeout", "json", "quiet"],
    examples=["--max-age 36h --check --quiet", "--state /var/lib/sitemapper --json"],
)
