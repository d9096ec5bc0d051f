"""Crawl, compare with every other source of URLs, report. The state is only read, so no later crawl is affected."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from crawler.engine.crawl import Progress, Watchers, open_crawl
from crawler.errors import InputError
from crawler.options import flag
from crawler.store import Database, connect
from crawler.threads import in_thread
from sitemapper.auditor.analysis import analyse
from sitemapper.auditor.baseline import FindingRecorder
from sitemapper.auditor.candidates import Gatherer
from sitemapper.auditor.moves import MoveCheck
from sitemapper.auditor.queries import Queries
from sitemapper.auditor.report import Report
from sitemapper.auditor.reports.data import write_csv, write_redirect_map
from sitemapper.auditor.site import AuditedSite
from sitemapper.downloads import crawl_download, direct_download
from sitemapper.errors import PublishError
from sitemapper.settings import Settings
from sitemapper.state.location import states_of_site


async def run_audit(settings: Settings, on_progress: Callable[[Progress], None] | None = None) -> Report:
    if settings.redirect_map and not settings.moved_from:
        raise InputError("--redirect-map needs the old addresses. Give them with --moved-from.")
    for name, file in (("html", settings.html), ("csv", settings.csv), ("redirect_map", settings.redirect_map)):
        if file and (Path(file).is_dir() or not os.access(Path(file).parent, os.W_OK)):
            raise InputError(f"Cannot write {flag(name)} {file}. Name a file in a folder that this user may write in.")
    with ExitStack() as on_failure:
        db = on_failure.enter_context(closing(connect(None)))
        try:
            report = await _audit(db, settings, on_progress)
        except sqlite3.OperationalError as error:
            raise PublishError(f"The audit's scratch file failed: {error}. Point TMPDIR at a roomier disk.") from None
        on_failure.pop_all()
    return report


async def _audit(db: Database, settings: Settings, on_progress: Callable[[Progress], None] | None) -> Report:
    queries, moves = Queries(db), MoveCheck(db, settings.moved_from)
    async with open_crawl(settings, db, with_anchor_texts=True) as crawl:
        gatherer = Gatherer(crawl, queries, crawl_download(crawl))
        recorder = FindingRecorder(queries, settings.ignore)
        if settings.moved_from:
            await in_thread(moves.read, crawl.scope, partial(direct_download, settings=settings))
            await moves.trace(crawl, queries, settings)
        for url in settings.linked_from:
            await gatherer.add_links_from(url, settings)
        former_orphans = recorder.load_baseline(settings.baseline, crawl.scope) if settings.baseline else ()
        await in_thread(gatherer.gather, settings, states_of_site(settings), former_orphans)
        result = await crawl.run(Watchers(progress=on_progress))
    site = await in_thread(AuditedSite, queries, result)
    report = await in_thread(analyse, site, gatherer, recorder, moves)
    await in_thread(_write_reports, report, settings, site)
    return report


def _write_reports(report: Report, settings: Settings, site: AuditedSite) -> None:
    if settings.redirect_map:
        write_redirect_map(report, Path(settings.redirect_map))
    if settings.csv:
        write_csv(report, Path(settings.csv), site.linking_pages)
    if settings.html:
        from sitemapper.auditor.reports.html_report import write_html

        write_html(report, Path(settings.html), settings.lang, site.linking_pages)
