"""What several subcommands print: JSON, counts, rows and the progress line."""

import csv
import io
import json
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from msgspec import Struct, to_builtins
from msgspec.structs import astuple

from sitemapper.settings import Settings
from sitemapper.spreadsheets import as_cell

if TYPE_CHECKING:
    from crawler.engine.crawl import Progress


def print_json(result: object, *, indent: int | None = 2) -> None:
    """In ASCII, which any locale can print."""
    sys.stdout.write(json.dumps(to_builtins(result), indent=indent) + "\n")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_rows(kind: type[Struct], rows: Iterable[Struct], settings: Settings) -> None:
    if settings.json:
        for row in rows:
            print_json(row, indent=None)
        return
    if not sys.stdout.isatty():  # Without a BOM, Excel misreads UTF-8.
        cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", newline="")
        sys.stdout.write("\ufeff")
    writer = csv.writer(sys.stdout)
    writer.writerow(kind.__struct_fields__)
    writer.writerows(map(_cell, astuple(row)) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return as_cell(value) if isinstance(value, str) else value


def print_aligned(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def progress_line(settings: Settings) -> Iterator[Callable[["Progress"], None] | None]:
    if settings.quiet or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    spinner = Spinner("dots" if sys.stderr.encoding == "utf-8" else "line", "Starting")
    recent: deque[tuple[float, int]] = deque(maxlen=25)

    def show(progress: "Progress") -> None:
        recent.append((time.monotonic(), progress.done))
        (since, done_then), (now, _) = recent[0], recent[-1]
        rate = (progress.done - done_then) / (now - since) if now > since else 0
        spinner.update(
            text=f"{progress.done:,} done, {progress.queued:,} queued, {rate:,.0f}/s, {progress.errors:,} errors"
        )

    console = Console(stderr=True, soft_wrap=True, highlight=False)
    with Live(spinner, console=console, transient=True, refresh_per_second=5, redirect_stdout=sys.stdout.isatty()):
        yield show
