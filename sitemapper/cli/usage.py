"""Typer's help and usage errors, less what would puzzle somebody who writes no Python."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from crawler.options import near_misses
from sitemapper.cli.running import print_failure
from sitemapper.exits import Exit


class PlainGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class PlainCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        wants_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            _keep_near_suggestions(error)
            if wants_json:
                print_failure(Exit.BAD_INPUT, error.format_message(), None)
            raise


def _hide_types(parameters: list[Any]) -> None:
    """Typer writes `<bool>` after a switch and `<str>` after an argument."""
    for parameter in parameters:
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None


def _keep_near_suggestions(error: Any) -> None:
    """Typer counts the dashes as a likeness, and so offers --format for --sort."""
    if names := [flag.lstrip("-") for flag in getattr(error, "possibilities", None) or ()]:
        error.possibilities = [f"--{name}" for name in near_misses(error.option_name.lstrip("-"), names)]
