"""Crawl, compare with every other source of URLs, report. The state is only read, so no later crawl is affected."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from crawler.engine.crawl import Crawl, open_site
from crawler.engine.loop import Progress, Watchers
from crawler.errors import InputError
from crawler.options import flag
from crawler.store.opening import connect
from crawler.threads import in_thread
from sitemapper.auditor.analysis import analyse
from sitemapper.auditor.candidates import Candidates
from sitemapper.auditor.report import Report
from sitemapper.downloads import through_site
from sitemapper.errors import PublishError
from sitemapper.settings import Settings
from sitemapper.state.location import states_of_site


async def run_audit(settings: Settings, on_progress: Callable[[Progress], None] | None = None) -> Report:
    for name, file in (("html", settings.html), ("csv", settings.csv)):
        if file and (Path(file).is_dir() or not os.access(Path(file).parent, os.W_OK)):
            raise InputError(f"Cannot write {flag(name)} {file}. Name a file in a folder that this user may write in.")
    with ExitStack() as on_failure:
        db = on_failure.enter_context(closing(connect(None)))
        try:
            async with open_site(settings, with_anchor_texts=True) as site:
                crawl = Crawl(site, db)
                await crawl.begin()
                candidates = Candidates(crawl, through_site(crawl))
                await in_thread(candidates.gather, settings, states_of_site(settings))
                await crawl.run(Watchers(progress=on_progress))
            report = await in_thread(analyse, crawl, candidates)
            await in_thread(_write_reports, report, settings)
        except sqlite3.OperationalError as error:
            raise PublishError(f"The audit's scratch file failed: {error}. Point TMPDIR at a roomier disk.") from None
        on_failure.pop_all()
    return report


def _write_reports(report: Report, settings: Settings) -> None:
    if settings.csv:
        from sitemapper.auditor.reports.csv_report import write_csv

        write_csv(report, Path(settings.csv))
    if settings.html:
        from sitemapper.auditor.reports.html_report import write_html

        write_html(report, Path(settings.html))
