import sys

import typer

from crawler.urls.spelling import readable
from sitemapper.cli.declaring import Command, parameter, site_argument
from sitemapper.cli.tables import aligned, print_rows
from sitemapper.exits import Exit
from sitemapper.jobs.inspecting import PageRow, list_kinds, list_pages
from sitemapper.publish.summary import KindRow
from sitemapper.settings import Settings

_REASON = typer.Option("--reason", metavar="REASON", help="Only URLs with this reason, such as noindex. Repeatable.")
_KINDS = typer.Option("--kinds", help="A row for each kind of URL and reason: the whole site on about one screen.")
_DOUBTS = typer.Option("--doubts", help="Only what we left out though the menu, a seed or an adopted sitemap names it.")


def run(settings: Settings, reasons: list[str] | None, kinds: bool, doubts: bool) -> int:
    """Print every URL of the latest crawl as CSV, and why it is or is not listed. Uses no network."""
    if not kinds:
        with list_pages(settings, reasons or (), doubts=doubts) as rows:
            print_rows(PageRow, rows, settings)
        return Exit.DONE
    found = list_kinds(settings, reasons or (), doubts=doubts)
    if sys.stdout.isatty() and not settings.json:  # CSV is hard to read by eye.
        cells = [(row.kind, row.reason, f"{row.count:,}", readable(row.example)) for row in found]
        print(*aligned([KindRow.__struct_fields__, *cells]), sep="\n")
    else:
        print_rows(KindRow, found, settings)
    return Exit.DONE


command = Command(
    name="pages",
    run=run,
    own=[
        site_argument("The site. By default the one that was crawled last."),
        parameter("reasons", list[str] | None, _REASON),
        parameter("kinds", bool, _KINDS, False),
        parameter("doubts", bool, _DOUBTS, False),
    ],
    only_prints=True,
    settings=["Files", "-adopt", "json", "quiet"],
    examples=["https://example.com > pages.csv", "--kinds", "--reason noindex --reason not_found --json"],
)
