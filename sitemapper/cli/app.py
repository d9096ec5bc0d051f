"""The subcommands, put together, with their declared settings as flags."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from types import SimpleNamespace
from typing import Annotated, Any

import typer
from msgspec import Struct
from typer.core import TyperCommand, TyperGroup

from crawler.options import Option, flag, near_misses, options_of
from sitemapper.cli.running import print_failure, run_command
from sitemapper.errors import Exit
from sitemapper.settings import Settings

# The module of each subcommand, in the order of the help.
COMMANDS = {
    "crawl": "publishing",
    "audit": "auditing",
    **dict.fromkeys(("pages", "explain", "changes", "status"), "inspecting"),
    "build": "publishing",
    **dict.fromkeys(("urls", "validate"), "reading"),
    "submit": "publishing",
}
SHORT_FLAGS = {"out": "-o", "quiet": "-q", "verbose": "-v"}
START_URL = options_of(Settings)["url"].help
_CONFIG_HELP = "A TOML file of settings. Flags and `SITEMAPPER_*` variables override it."
_AS_TYPED = SimpleNamespace(coerce=lambda value, **_: value)


def make_app(first_argument: str = "") -> typer.Typer:
    """Imports and flags take a noticeable time, so a subcommand that is named is the only one built."""
    app = typer.Typer(
        cls=_PlainGroup,
        help="Crawl a website of any size into a sitemap that search engines can trust.",
        epilog="Start with: `sitemapper crawl https://example.com`",
        no_args_is_help=True,
        pretty_exceptions_enable=False,  # They would show local variables, secrets among them.
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        getattr(import_module(f"sitemapper.cli.{COMMANDS[name]}"), name)(app)
    return app


def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Only for the help, since `main` answers --version itself."""


class Command(Struct, frozen=True, kw_only=True):
    """Decorates a function that takes the settings and then its own typer parameters, and returns the exit code."""

    settings: str  # Groups and single names, with commas between; `-name` takes one out again.
    examples: Sequence[str]
    url_help: str = ""  # If the setting `url` is its argument.
    most_used: str = ""  # The help opens with these settings, and groups the rest below.
    only_prints: bool = False  # It has nothing left to do once its reader has gone, as after `| head`.

    def __call__(self, run: Callable[..., int]) -> Callable[[typer.Typer], object]:
        """Returns what adds the subcommand to an app."""
        name, own = run.__name__, list(inspect.signature(run).parameters.values())[1:]

        def invoke(config: str | None, **given: Any) -> None:
            arguments = [given.pop(parameter.name) for parameter in own]
            flags = {key: value for key, value in given.items() if value not in (None, False, [])}
            raise typer.Exit(run_command(run, arguments, flags, config, only_prints=self.only_prints))

        def add_to(app: typer.Typer) -> None:
            parameters = [*(each.replace(kind=each.KEYWORD_ONLY) for each in own), *self._parameters()]
            invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
            invoke.__annotations__ = {each.name: each.annotation for each in parameters}
            epilog = "\n\n".join(["Examples:", *(f"`sitemapper {name} {example}`" for example in self.examples)])
            app.command(name, cls=_PlainCommand, help=inspect.getdoc(run), epilog=epilog)(invoke)

        return add_to

    def _parameters(self) -> Iterator[inspect.Parameter]:
        if self.url_help:
            yield _parameter("url", str | None, typer.Argument(metavar="URL", help=self.url_help, show_default=False))
        names = [*self.settings.split(", "), "-url"]
        most_used = self.most_used.split(", ") if self.most_used else []
        panel = None if "config" in most_used else "Files"
        config = typer.Option("--config", metavar="FILE", help=_CONFIG_HELP, rich_help_panel=panel)
        flags = {"config": _parameter("config", str | None, config)}
        for name in names:
            for option in options_of(Settings).values():
                if name in (option.group, option.name) and f"-{option.name}" not in names:
                    flags[option.name] = _flag_for(option, None if option.name in most_used else option.group)
        yield from map(flags.pop, most_used)  # Typer prints the flags that have no panel first.
        yield from flags.values()


def _parameter(name: str, kind: Any, info: Any, default: object = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info])


def _flag_for(option: Option, panel: str | None) -> inspect.Parameter:
    """Values are taken as text, so that flags, variables and the file are all checked in one place."""
    help = option.help.replace("*", r"\*") + (" Repeatable." if option.is_list else "")
    info = typer.Option(
        flag(option.name),
        *([SHORT_FLAGS[option.name]] if option.name in SHORT_FLAGS else []),
        metavar=option.metavar or None,
        help=f"{help} Default: {option.default_text}." if option.default_text else help,
        show_default=False,
        rich_help_panel=panel,
    )
    if option.default is False:
        return _parameter(option.name, bool, info, False)
    return _parameter(option.name, list[str] | None if option.is_list else str | None, info)


class _PlainGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class _PlainCommand(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        wants_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            _keep_near_suggestions(error)
            if wants_json:
                print_failure(Exit.BAD_INPUT, error.format_message(), None)
            raise


def _without_types(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        # Typer would check that text is text, and import pydantic for it, which is a sixth of a crawl's start-up.
        parameter.get_runtime_param = lambda: _AS_TYPED
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None  # The help would say `<str>` and `<bool>`.
    return parameters


def _keep_near_suggestions(error: Any) -> None:
    """Typer counts the dashes as a likeness, and so offers --format for --sort."""
    if names := [flag.lstrip("-") for flag in getattr(error, "possibilities", None) or ()]:
        error.possibilities = [f"--{name}" for name in near_misses(error.option_name.lstrip("-"), names)]
