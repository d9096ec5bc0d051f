"""`urls` and `validate`, which read anybody's sitemap."""

import sys
from collections import Counter
from typing import Annotated

from typer import Argument

from crawler.urls.spelling import printable
from sitemapper.cli.app import Command
from sitemapper.cli.printing import counted, print_json
from sitemapper.downloads import direct_download
from sitemapper.errors import Exit
from sitemapper.formats.read.reader import read_whole
from sitemapper.formats.validate import validator
from sitemapper.settings import Settings

_SOURCE_HELP = "A sitemap, index or feed (a file, a URL, or `-` for standard input), or a site's URL."
Source = Annotated[str, Argument(metavar="SOURCE", help=_SOURCE_HELP)]
_SETTINGS = "timeout, retries, Access, json, quiet"


@Command(settings=_SETTINGS, only_prints=True, examples=["https://example.com", "sitemap/sitemap.xml --json"])
def urls(settings: Settings, source: Source) -> int:
    """Print the URLs of a sitemap, or of a site's sitemaps, in order. With --json, one entry on each line."""
    for entry in read_whole(source, direct_download(source, settings)):
        if settings.json:
            print_json(entry, indent=None)
        else:
            sys.stdout.write(printable(entry.loc) + "\n")
    return Exit.DONE


@Command(settings=_SETTINGS, examples=["sitemap/sitemap.xml", "https://example.com/sitemap.xml"])
def validate(settings: Settings, source: Source) -> int:
    """Check a sitemap or index against the protocol and Google's rules."""
    counts: Counter[str] = Counter()
    kept = []
    for fault in validator.validate(source, direct_download(source, settings)):
        counts[fault.severity] += fault.count
        if settings.json:
            kept.append(fault)
        elif fault.severity == "error" or not settings.quiet:
            place = f"{fault.file}, line {fault.line}" if fault.line else fault.file
            print(printable(f"{place}: {fault.severity}: {fault.message}. {fault.remedy}"))
    errors, warnings = counts["error"], counts["warning"]
    if settings.json:
        print_json({"valid": not errors, "errors": errors, "warnings": warnings, "faults": kept})
    elif errors or not settings.quiet:
        print(f"{'Not valid' if errors else 'Valid'}: {counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    return Exit.FINDINGS if errors else Exit.DONE
