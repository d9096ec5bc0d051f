"""From the draft to the files, and from the files to the ledger. A crash at any step leaves both usable."""

import logging
import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from crawler import clock
from sitemapper.errors import remedy_for
from sitemapper.publish import contents
from sitemapper.publish.adoption import Adoption
from sitemapper.publish.chunks import assign_chunks
from sitemapper.publish.folder import INDEX, OutputFolder, index_comment
from sitemapper.publish.lastmod import is_future
from sitemapper.publish.layout import Layout, stage_indexes, why_not_flat
from sitemapper.settings import Settings
from sitemapper.state.draft import Draft
from sitemapper.state.draft_chunks import ChunkId, Span
from sitemapper.state.ledger import Ledger
from sitemapper.state.location import as_typed
from sitemapper.state.record import Publication

log = logging.getLogger(__name__)


class Replaced(NamedTuple):
    index_urls: list[str]
    files: list[str]
    written: list[str]
    is_recorded: bool  # False if the files are in place but the state could not be saved.


def open_folder(ledger: Ledger, settings: Settings, adoption: Adoption | None = None) -> OutputFolder:
    adopted = adoption.file_names if adoption else frozenset()
    return OutputFolder(Path(settings.out), force=settings.force, was_written=ledger.files.has, adopted=adopted)


def replace_sitemap(
    ledger: Ledger,
    draft: Draft,
    settings: Settings,
    origin: str,
    served_at: str,
    *,
    adoption: Adoption | None = None,
    on_accept: Callable[[], None] = lambda: None,
) -> Replaced:
    folder, now = open_folder(ledger, settings, adoption), clock.moment()
    layout = Layout(served_at, settings.max_urls_per_file, settings.max_bytes_per_file, not settings.no_gzip)
    first_published_at = min(ledger.record.first_published_at or clock.now(), clock.now())
    try:
        spans = assign_chunks(draft.chunks, layout, is_first=ledger.is_empty)
        feed_date = datetime.fromtimestamp(first_published_at, UTC)
        for kind in sorted(set(settings.format)):
            for name, blocks in contents.other_files(draft, layout, kind, feed_date):
                folder.stage(name, blocks)
        others = list(folder.digests)
        if settings.flat and _can_be_flat(draft, spans, layout, others, settings):
            folder.stage(INDEX, contents.all_pages(draft.chunks, spans, index_comment(others)))
            indexes = [INDEX]
        else:
            indexes = stage_indexes(folder, layout, _stage_chunks(ledger, draft, spans, folder, layout, now), others)
        index_urls = [served_at + name for name in indexes]
        if adoption:
            adoption.keep_copies(folder)
        publication = Publication(origin, tuple(index_urls), str(as_typed(folder.path)), is_first=ledger.is_empty)
        ledger.save(replace(ledger.record, publication=publication, first_published_at=first_published_at))
        _claim_files(ledger, folder, now)
        ledger.commit()
        undeletable = folder.commit(ledger.files.latest_changes())
    finally:
        folder.discard()

    files = [INDEX, *sorted(folder.digests.keys() - {INDEX})]
    try:
        ledger.accept_draft()
        ledger.files.keep_only(folder.digests, undeletable)
        on_accept()
        ledger.commit()
    except sqlite3.OperationalError as error:
        ledger.rollback()
        log.error("The sitemap is published, but the state was not saved (%s). %s", error, remedy_for(error))
        return Replaced(index_urls, files, folder.changed, is_recorded=False)
    return Replaced(index_urls, files, folder.changed, is_recorded=True)


def _can_be_flat(
    draft: Draft, spans: dict[ChunkId, Span], layout: Layout, others: list[str], settings: Settings
) -> bool:
    # A day without articles must not switch the layout.
    has_news = bool(settings.news_name) or next(draft.articles(), None) is not None
    if cause := why_not_flat(spans, layout, index_comment(others), has_news=has_news):
        log.warning("%s is an index despite --flat, since %s. Every URL is still listed.", INDEX, cause)
    return not cause


def _stage_chunks(
    ledger: Ledger, draft: Draft, spans: dict[ChunkId, Span], folder: OutputFolder, layout: Layout, now: datetime
) -> list[tuple[str, datetime]]:
    """Returns the name of each, and its date for the index."""
    dated = []
    for name, blocks in chain(contents.page_chunks(draft.chunks, layout, spans), contents.news_chunks(draft, layout)):
        folder.stage(name, blocks)
        dated.append((name, _changed_at(ledger, folder, name, now)))
    return dated


def _claim_files(ledger: Ledger, folder: OutputFolder, now: datetime) -> None:
    """The state learns of the files before they appear, so that it knows them for ours after any crash."""
    for name, digest in folder.digests.items():
        ledger.files.claim(name, digest, _changed_at(ledger, folder, name, now))
    for name, digest in folder.taken_over.items():
        ledger.files.claim(name, digest, now)
    record = ledger.record
    is_told = record.is_search_console_told and not folder.changed
    ledger.save(replace(record, pending_index=folder.digests[INDEX], is_search_console_told=is_told))


def _changed_at(ledger: Ledger, folder: OutputFolder, name: str, now: datetime) -> datetime:
    recorded = ledger.files.changed_at(name, folder.digests[name])
    return recorded if recorded and not is_future(recorded, now) else folder.changed_at(name, now)
