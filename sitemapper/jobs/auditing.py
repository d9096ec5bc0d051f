"""Crawl, compare with every other source of URLs, report. The state is only read, so no later crawl is affected."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from crawler.engine.crawl import Progress, Watchers, open_crawl
from crawler.errors import InputError
from crawler.options import flag
from crawler.store import Database, connect
from crawler.threads import in_thread
from crawler.urls.scope import Scope
from crawler.urls.spelling import identity, split_origin
from sitemapper.auditor.analysis import analyse
from sitemapper.auditor.baseline import FindingRecorder, load_baseline
from sitemapper.auditor.candidates import Gatherer
from sitemapper.auditor.moves import MoveCheck
from sitemapper.auditor.other_hosts import add_links_from
from sitemapper.auditor.queries import BaselineTable, BrokenLinkTable, CandidateTable, LinkQueries, create_tables
from sitemapper.auditor.report import Broken, Report
from sitemapper.auditor.reports.redirect_map import write_redirect_map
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
    create_tables(db)
    baseline, moves, caveats = BaselineTable(db), MoveCheck(db, settings.moved_from), []
    async with open_crawl(settings, db, with_anchor_texts=True) as crawl:
        former_orphans = load_baseline(settings.baseline, baseline, crawl.scope) if settings.baseline else ()
        if settings.moved_from:
            await in_thread(moves.read, crawl.scope, partial(direct_download, settings=settings))
            await moves.trace(crawl, settings)
        for url in settings.linked_from:
            caveats += await add_links_from(url, crawl, LinkQueries(db), settings)
        gatherer = Gatherer(crawl, CandidateTable(db), crawl_download(crawl))
        gathered = await in_thread(gatherer.gather, settings, states_of_site(settings), former_orphans)
        gathered.caveats.extend(caveats)
        result = await crawl.run(Watchers(progress=on_progress))
    recorder = FindingRecorder(db, baseline if settings.baseline else None, settings.ignore)
    report = await in_thread(analyse, db, result, gathered, recorder, moves)
    await in_thread(_write_reports, report, settings, BrokenLinkTable(db), result.scope)
    return report


def _write_reports(report: Report, settings: Settings, broken_links: BrokenLinkTable, scope: Scope) -> None:
    def linking_pages(link: Broken) -> Iterator[tuple[str, str]]:
        for path, text in broken_links.pages_linking_to(identity(split_origin(link.url)[1])):
            yield scope.target_loc(path), text

    if settings.redirect_map:
        write_redirect_map(report, Path(settings.redirect_map))
    if settings.csv:
        from sitemapper.auditor.reports.csv_report import write_csv

        write_csv(report, Path(settings.csv), linking_pages)
    if settings.html:
        from sitemapper.auditor.reports.html_report import write_html

        write_html(report, Path(settings.html), settings.lang, linking_pages)
