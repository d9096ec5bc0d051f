import typer

from sitemapper.cli.declaring import Command, parameter, site_argument
from sitemapper.cli.tables import print_rows
from sitemapper.exits import Exit
from sitemapper.jobs.changes import Change, list_changes
from sitemapper.settings import Settings

_SINCE = typer.Option("--since", metavar="WHEN", help="A date, a time, or an age in s, m, h or d.")


def run(settings: Settings, since: str) -> int:
    """Print what was added to the sitemap, changed and removed lately, as CSV. Uses no network."""
    with list_changes(settings, since) as rows:
        print_rows(Change, rows, settings)
    return Exit.DONE


command = Command(
    name="changes",
    run=run,
    own=[site_argument("The site. By default the one that was crawled last."), parameter("since", str, _SINCE, "7d")],
    only_prints=True,
    settings=["Files", "-adopt", "json", "quiet"],
    examples=["https://example.com --since 7d", "--since 2026-03-01 --json"],
)
