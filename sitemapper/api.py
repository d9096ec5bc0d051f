"""The library's functions. Their keywords are the keys of the config file."""

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import TYPE_CHECKING, Unpack

from crawler.keywords import StrPath
from sitemapper.auditor.report import Report
from sitemapper.configuration import settings_from
from sitemapper.downloads import direct_download
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.reader import read_whole
from sitemapper.formats.validate.faults import Fault
from sitemapper.formats.validate.validator import validate as validate_source
from sitemapper.jobs import explaining
from sitemapper.jobs.inspecting import PageRow, list_kinds, list_pages
from sitemapper.jobs.monitoring import Change, SiteStatus, list_changes, site_statuses
from sitemapper.keywords import Keywords
from sitemapper.publish.summary import KindRow, Summary

if TYPE_CHECKING:
    from crawler.engine.crawl import Progress


async def generate(
    url: StrPath | None = None,
    *,
    config: StrPath | None = None,
    on_progress: "Callable[[Progress], None] | None" = None,
    transform: Callable[[Entry], Entry | None] | None = None,
    **settings: Unpack[Keywords],
) -> Summary:
    """What `sitemapper crawl` does: crawl, publish, and announce if the settings say so.

    `transform` gets each entry before it is written, and returns it, a changed copy, or None to leave it out.
    """
    from sitemapper.jobs.generating import run_crawl

    return await run_crawl(settings_from(config, url=url, **settings), on_progress, transform=transform)


async def audit(url: StrPath | None = None, *, config: StrPath | None = None, **settings: Unpack[Keywords]) -> Report:
    """What `sitemapper audit` does."""
    from sitemapper.jobs.auditing import run_audit

    return await run_audit(settings_from(config, url=url, **settings))


def pages(
    url: str | None = None,
    *,
    reason: str | Iterable[str] = (),
    doubts: bool = False,
    config: StrPath | None = None,
    **settings: Unpack[Keywords],
) -> Iterator[PageRow]:
    """The rows of `sitemapper pages`, read from the state as they are asked for."""
    reasons = [reason] if isinstance(reason, str) else reason
    with list_pages(settings_from(config, url=url, **settings), reasons, doubts=doubts) as rows:
        yield from rows


def kinds(url: str | None = None, *, config: StrPath | None = None, **settings: Unpack[Keywords]) -> list[KindRow]:
    """The rows of `sitemapper pages --kinds`."""
    return list_kinds(settings_from(config, url=url, **settings))


def explain(address: str, *, config: StrPath | None = None, **settings: Unpack[Keywords]) -> explaining.Explanation:
    """What `sitemapper explain` says of a URL or a path."""
    return explaining.explain(address, settings_from(config, **settings))


def changes(
    url: str | None = None, *, since: str | date = "7d", config: StrPath | None = None, **settings: Unpack[Keywords]
) -> Iterator[Change]:
    """The rows of `sitemapper changes`, read from the state as they are asked for."""
    with list_changes(settings_from(config, url=url, **settings), since) as rows:
        yield from rows


def status(
    *, max_age: str | None = None, check: bool = False, config: StrPath | None = None, **settings: Unpack[Keywords]
) -> list[SiteStatus]:
    """The sites of `sitemapper status`."""
    return site_statuses(settings_from(config, **settings), max_age=max_age, check=check)


def read(source: str | os.PathLike[str], **settings: Unpack[Keywords]) -> Iterator[Entry]:
    """The entries of a sitemap, index or feed (a file or URL), or of a site's sitemaps, in order.

    If a part cannot be read, InputError is raised after the last entry.
    """
    return read_whole(os.fspath(source), direct_download(os.fspath(source), settings_from(None, **settings)))


def validate(source: str | os.PathLike[str], **settings: Unpack[Keywords]) -> Iterator[Fault]:
    """Each fault in what `read` would read. It is valid if none has the severity "error"."""
    return validate_source(os.fspath(source), direct_download(os.fspath(source), settings_from(None, **settings)))
