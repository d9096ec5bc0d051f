"""Read the entries of a sitemap, an index, a list, a feed or a whole site, in order and in flat memory."""

import logging
from collections.abc import Callable, Iterator
from typing import BinaryIO

from crawler.errors import InputError
from crawler.urls.spelling import printable
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.discovery import Download, Location, SkippedFile, sitemap_files
from sitemapper.formats.read.document import Document, open_document
from sitemapper.formats.read.entry_parser import ChildSitemap, FileParser

__all__ = ["ChildSitemap", "Download", "read_entries", "read_file", "read_whole"]

MAX_WARNINGS = 10  # Of each sort: those that cost URLs, and those that cost a detail.

log = logging.getLogger(__name__)


def read_entries(
    source: str,
    download: Download,
    *,
    on_unreadable: Callable[[str], None] | None = None,
    on_file: Callable[[Location], None] | None = None,
) -> Iterator[Entry]:
    """The entries behind a path, `-` (standard input), or the URL of a sitemap, a site or its robots.txt.

    What cannot be read is logged, and `on_unreadable` gets the name of each file that URLs may have been lost from.
    `on_file` gets the location of each file that is opened.
    Raises InputError or SiteError if `source` itself cannot be read.
    """
    problems = _Problems(on_unreadable)
    for found in sitemap_files(source, download):
        if isinstance(found, SkippedFile):
            problems.add(found.name, f"{found.named_in}: skipped a sitemap. {found.cause}", not found.repeat)
            continue
        if on_file:
            on_file(found.location)
        for item in problems.items(found.document):
            if isinstance(item, Entry):
                yield item
            else:
                found.children.append((item.loc, None))
    problems.sum_up()


def read_whole(source: str, download: Download) -> Iterator[Entry]:
    """All that `read_entries` can read. Then it raises InputError if that was only a part."""
    unreadable: list[str] = []
    yield from read_entries(source, download, on_unreadable=unreadable.append)
    if unreadable:
        more = f" and {len(unreadable) - 1:,} more" if len(unreadable) > 1 else ""
        raise InputError(
            f"URLs may be missing, since {printable(unreadable[0])}{more} could not be read in full. "
            "`sitemapper validate` says what to mend."
        )


def read_file(
    stream: BinaryIO, name: str, *, on_unreadable: Callable[[str], None] | None = None
) -> Iterator[Entry | ChildSitemap]:
    """The entries of one file, or the children of an index, which are not followed."""
    problems = _Problems(on_unreadable)
    with open_document(stream, name) as document:
        yield from problems.items(document)
    problems.sum_up()


class _Problems:
    def __init__(self, on_unreadable: Callable[[str], None] | None) -> None:
        self._on_unreadable = on_unreadable
        self._unreadable: set[str] = set()
        self._counts = {True: 0, False: 0}

    def items(self, document: Document) -> Iterator[Entry | ChildSitemap]:
        return FileParser(document, lambda message, lost: self.add(document.name, message, lost)).items()

    def add(self, name: str, message: str, lost: bool) -> None:
        self._counts[lost] += 1
        if self._counts[lost] <= MAX_WARNINGS:
            log.warning("%s", printable(message))
        if lost and self._on_unreadable and name not in self._unreadable:
            self._unreadable.add(name)
            self._on_unreadable(name)

    def sum_up(self) -> None:
        if unsaid := sum(max(0, count - MAX_WARNINGS) for count in self._counts.values()):
            log.warning("%s more problems are not shown. `sitemapper validate` lists them by file.", f"{unsaid:,}")
