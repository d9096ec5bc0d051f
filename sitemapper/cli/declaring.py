"""Turning declared settings into a subcommand's flags."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from crawler.options import Option, flag, options_of
from sitemapper.cli.running import run_command
from sitemapper.cli.usage import PlainCommand
from sitemapper.configuration import load_settings
from sitemapper.settings import Settings

SHORT_FLAGS = {"out": "-o", "quiet": "-q", "verbose": "-v"}
_CONFIG_HELP = "A TOML file of settings. Flags and `SITEMAPPER_*` variables override it."


@dataclass(frozen=True, kw_only=True)
class Command:
    """`run` takes the settings, then `own`; it returns the exit code, and its docstring is the help."""

    name: str
    run: Callable[..., int]
    settings: Sequence[str]  # Groups and single names; `-name` takes one out again.
    examples: Sequence[str]
    own: Sequence[inspect.Parameter] = ()  # One named `url` is that setting.
    most_used: Sequence[str] = ()  # The help opens with these settings, and groups the rest below.
    only_prints: bool = False  # It has nothing left to do once its reader has gone, as after `| head`.

    def options(self) -> Iterator[Option]:
        for name in self.settings:
            for option in options_of(Settings).values():
                is_named = name in (option.group, option.name)
                if is_named and option.name != "url" and f"-{option.name}" not in self.settings:
                    yield option

    def add_to(self, app: typer.Typer) -> None:
        def invoke(config: str | None, **given: Any) -> None:
            own = [given.pop(parameter.name) for parameter in self.own if parameter.name != "url"]
            flags = {name: value for name, value in given.items() if value not in (None, False, [])}
            code = run_command(
                lambda: load_settings(flags, config),
                lambda settings: self.run(settings, *own),
                wants_json="json" in flags,
                only_prints=self.only_prints,
            )
            raise typer.Exit(code)

        flags = self._flags()
        invoke.__signature__ = inspect.Signature([*self.own, *flags])  # type: ignore[attr-defined]
        invoke.__annotations__ = {each.name: each.annotation for each in [*self.own, *flags]}
        epilog = "\n\n".join(["Examples:", *(f"`sitemapper {self.name} {example}`" for example in self.examples)])
        app.command(self.name, cls=PlainCommand, help=inspect.getdoc(self.run), epilog=epilog)(invoke)

    def _flags(self) -> list[inspect.Parameter]:
        """Typer prints the flags that have no panel first."""
        panel = None if "config" in self.most_used else "Files"
        config = typer.Option("--config", metavar="FILE", help=_CONFIG_HELP, rich_help_panel=panel)
        flags = {"config": parameter("config", str | None, config)}
        for option in self.options():
            flags[option.name] = _flag_for(option, None if option.name in self.most_used else option.group)
        return [*map(flags.pop, self.most_used), *flags.values()]


def parameter(name: str, kind: Any, info: Any, default: object = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info])


def argument(name: str, help: str) -> inspect.Parameter:
    return parameter(name, str, typer.Argument(metavar=name.upper(), help=help), inspect.Parameter.empty)


def site_argument(help: str) -> inspect.Parameter:
    return parameter("url", str | None, typer.Argument(metavar="URL", help=help, show_default=False))


START_URL = site_argument(options_of(Settings)["url"].help)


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
        return parameter(option.name, bool, info, False)
    return parameter(option.name, list[str] | None if option.is_list else str | None, info)
