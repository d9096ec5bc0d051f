"""Rows on stdout: as CSV, as JSON lines, or in aligned columns."""

import csv
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from msgspec import Struct
from msgspec.structs import astuple

from sitemapper.cli.printing import as_json
from sitemapper.settings import Settings
from sitemapper.spreadsheets import as_cell


def print_rows(kind: type[Struct], rows: Iterable[Struct], settings: Settings) -> None:
    if settings.json:
        sys.stdout.writelines(as_json(row, indent=None) + "\n" for row in rows)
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


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
