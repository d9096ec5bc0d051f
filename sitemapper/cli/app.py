"""The subcommands, put together."""

from typing import Annotated

import typer

from crawler.version import __version__
from sitemapper.cli import audit, build, crawl, explain, submit, urls, validate

app = typer.Typer(
    help="Crawl a website of any size into a sitemap that search engines can trust.",
    epilog="Start with: sitemapper crawl https://example.com",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # They would show local variables, secrets among them.
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"sitemapper {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


for _module in (crawl, audit, explain, build, urls, validate, submit):
    _module.command.add_to(app)
