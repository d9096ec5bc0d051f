import typer

from crawler.errors import InputError
from crawler.options import did_you_mean
from crawler.reasons import Reason
from sitemapper.cli.declaring import Command, parameter, site_argument
from sitemapper.cli.tables import print_rows
from sitemapper.exits import Exit
from sitemapper.jobs.inspecting import PageRow, list_pages
from sitemapper.settings import Settings

_REASON = typer.Option("--reason", metavar="REASON", help="Only URLs with this reason, such as noindex. Repeatable.")


def run(settings: Settings, reasons: list[str] | None) -> int:
    """Print every URL of the latest crawl as CSV, and why it is or is not listed. Uses no network."""
    with list_pages(settings, [_reason(name) for names in reasons or () for name in names.split(",")]) as rows:
        print_rows(PageRow, rows, settings)
    return Exit.DONE


def _reason(name: str) -> Reason:
    try:
        return Reason(name.strip().lower().replace("-", "_"))
    except ValueError:
        hint = did_you_mean(name, Reason) or f" The reasons are {', '.join(Reason)}."
        raise InputError(f"--reason {name!r} is not a reason.{hint}") from None


command = Command(
    name="pages",
    run=run,
    own=[
        site_argument("The site. By default the one that was crawled last."),
        parameter("reasons", list[str] | None, _REASON),
    ],
    only_prints=True,
    settings=["Files", "-adopt", "json", "quiet"],
    examples=["https://example.com > pages.csv", "--reason noindex --reason not_found --json"],
)
