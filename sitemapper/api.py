"""The library's functions. Their keywords are the keys of the config file."""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Unpack

from crawler.options import check
from sitemapper.auditor.report import Report
from sitemapper.downloads import direct_download
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.reader import read_whole
from sitemapper.formats.validate.faults import Fault
from sitemapper.formats.validate.validator import validate as validate_source
from sitemapper.keywords import Keywords
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings

if TYPE_CHECKING:
    from crawler.engine.crawl import Progress


async def generate(
    url: str | os.PathLike[str],
    *,
    on_progress: "Callable[[Progress], None] | None" = None,
    transform: Callable[[Entry], Entry | None] | None = None,
    **settings: Unpack[Keywords],
) -> Summary:
    """What `sitemapper crawl` does: crawl, publish, and announce if the settings say so.

    `transform` gets each entry before it is written, and returns it, a changed copy, or None to leave it out.
    """
    from sitemapper.jobs.generating import run_crawl

    return await run_crawl(check(Settings, {**settings, "url": url}), on_progress, transform=transform)


async def audit(url: str | os.PathLike[str], **settings: Unpack[Keywords]) -> Report:
    """What `sitemapper audit` does."""
    from sitemapper.jobs.auditing import run_audit

    return await run_audit(check(Settings, {**settings, "url": url}))


def read(source: str | os.PathLike[str], **settings: Unpack[Keywords]) -> Iterator[Entry]:
    """The entries of a sitemap, index or feed (a file or URL), or of a site's sitemaps, in order.

    If a part cannot be read, InputError is raised after the last entry.
    """
    return read_whole(os.fspath(source), direct_download(os.fspath(source), check(Settings, settings)))


def validate(source: str | os.PathLike[str], **settings: Unpack[Keywords]) -> Iterator[Fault]:
    """Each fault in what `read` would read. It is valid if none has the severity "error"."""
    return validate_source(os.fspath(source), direct_download(os.fspath(source), check(Settings, settings)))
