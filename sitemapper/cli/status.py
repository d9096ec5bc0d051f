from collections.abc import Iterator

from crawler.urls.spelling import printable, readable
from sitemapper.cli.declaring import Command
from sitemapper.cli.printing import print_json
from sitemapper.cli.streams import tell
from sitemapper.exits import Exit
from sitemapper.jobs.status import SiteStatus, site_statuses
from sitemapper.settings import Settings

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


def run(settings: Settings) -> int:
    """Show how the latest runs of each site went. Exits with 1 if a site's last run failed, or none is on record."""
    sites = site_statuses(settings)
    failed = [site for site in sites if site.has_failed]
    if not sites:
        tell("No run is on record for this user. Run this as the user who crawls, or give --state.")
    if settings.json:
        print_json({"sites": sites})
    elif shown := failed if settings.quiet else sites:
        print(*_table([_HEADINGS, *map(_row, shown)]), sep="\n")
        for site in failed:
            print(f"\n{_name(site)}:", *map(printable, (site.error or "").split("\n")), sep="\n  ")
            print(f"  Its state is {printable(site.state)}.")
    return Exit.FINDINGS if failed or not sites else Exit.DONE


def _name(site: SiteStatus) -> str:
    return readable(site.url or site.state)


def _row(site: SiteStatus) -> tuple[str, ...]:
    last = site.runs[0] if site.runs else None
    result = _RESULTS.get(site.exit, "failed" if site.has_failed else "unknown")
    trend = ["x" if run.listed is None else f"{run.listed:,}" for run in site.runs[:_TREND_RUNS]]
    return (
        _name(site),
        f"{last.time.astimezone():%Y-%m-%d %H:%M}" if last else "",
        f"{result}, now running" if site.is_running else result,
        "" if site.listed is None else f"{site.listed:,}",
        f"+{last.added:,} ~{last.changed:,} -{last.removed:,}" if last and last.listed is not None else "",
        " ".join(reversed(trend)),
    )


def _table(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


command = Command(
    name="status",
    run=run,
    settings=["state", "json", "quiet"],
    examples=["--quiet", "--state /var/lib/sitemapper --json"],
)
