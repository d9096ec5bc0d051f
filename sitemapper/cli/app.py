"""The subcommands, put together."""

from importlib import import_module
from typing import Annotated

import typer

from crawler.version import __version__
from sitemapper.cli.usage import PlainGroup

COMMANDS = ("crawl", "audit", "pages", "explain", "changes", "status", "build", "urls", "validate", "submit")


def make_app(first_argument: str = "") -> typer.Typer:
    """Setting up flags takes a noticeable time, so a subcommand that is named is the only one built."""
    app = typer.Typer(
        cls=PlainGroup,
        help="Crawl a website of any size into a sitemap that search engines can trust.",
        epilog="Start with: `sitemapper crawl https://example.com`",
        no_args_is_help=True,
        pretty_exceptions_enable=False,  # They would show local variables, secrets among them.
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        import_module(f"sitemapper.cli.{name}").command.add_to(app)
    return app


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"sitemapper {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")


def _options(version: Annotated[bool, _VERSION] = False) -> None:
    pass
