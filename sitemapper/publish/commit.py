"""Keeping the files and the ledger in step: replacing them, and mending after a crash, a lost state or a deploy."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from crawler import clock
from crawler.errors import InputError
from crawler.page.dates import as_moment
from crawler.threads import interruptible
from sitemapper.errors import PublishError, remedy_for
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.reader import read_file
from sitemapper.formats.write.tidy import tidy
from sitemapper.publish.adopt import Adoption
from sitemapper.publish.folder import INDEX, Manifest, OutputFolder, index_comment
from sitemapper.publish.lastmod import is_future
from sitemapper.publish.write import (
    Layout,
    all_pages,
    assign_chunks,
    chunk_named,
    news_chunks,
    other_files,
    page_chunks,
    page_xml,
    stage_indexes,
    why_not_flat,
)
from sitemapper.settings import Settings
from sitemapper.state.draft import ChunkId, Draft, Span
from sitemapper.state.ledger import Ledger
from sitemapper.state.listing import Listing, key_of
from sitemapper.state.location import as_typed
from sitemapper.state.schema import Publication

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
            for name, blocks in other_files(draft, layout, kind, feed_date):
                folder.stage(name, blocks)
        others = list(folder.digests)
        if settings.flat and _can_be_flat(draft, spans, layout, others, settings):
            folder.stage(INDEX, all_pages(draft.chunks, spans, index_comment(others)))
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
        ledger.accept_draft(draft)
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
    has_news = settings.wants_news or next(draft.articles(), None) is not None
    if cause := why_not_flat(spans, layout, index_comment(others), has_news=has_news):
        log.warning("%s is an index despite --flat, since %s. Every URL is still listed.", INDEX, cause)
    return not cause


def _stage_chunks(
    ledger: Ledger, draft: Draft, spans: dict[ChunkId, Span], folder: OutputFolder, layout: Layout, now: datetime
) -> list[tuple[str, datetime]]:
    """Returns the name of each, and its date for the index."""
    names = {chunk: layout.chunk_name(chunk.number, chunk.section) for chunk in spans}
    untouched = draft.chunks.untouched(spans)
    kept = {chunk for chunk in untouched if folder.keep(names[chunk], ledger.files.sure_digest(names[chunk]))}
    others = {chunk: span for chunk, span in spans.items() if chunk not in kept}
    in_order = dict.fromkeys(names.values())
    for name, blocks in chain(page_chunks(draft.chunks, layout, others), news_chunks(draft, layout)):
        folder.stage(name, blocks)
        in_order[name] = None
    return [(name, _changed_at(ledger, folder, name, now)) for name in in_order]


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


def reconcile(ledger: Ledger, settings: Settings) -> None:
    """For the start of a run: makes the ledger know all that the files do."""
    folder = open_folder(ledger, settings)
    if not settings.adopt:
        folder.check_index_is_ours()  # Better now than after hours of crawling.
    digest = folder.digest_on_disk(INDEX)
    if digest and digest == ledger.record.pending_index:
        ledger.accept_draft()  # The last run ended between replacing the files and saying so.
    elif folder.manifest and digest and not ledger.files.has(INDEX, digest):
        if _is_ahead(folder.path, folder.manifest, ledger):
            _take_from_files(ledger, folder.path, folder.manifest)
        else:
            log.warning("The sitemap in %s is older than the last one published, so it is ignored.", folder.path)
    ledger.discard_draft()
    ledger.commit()


def _is_ahead(out: Path, manifest: Manifest, ledger: Ledger) -> bool:
    """Whether the files are newer than the state, as with a state from a backup, or older, as after a rollback."""
    recorded = ledger.files.latest_changes()
    if ledger.is_empty or not recorded:
        return True
    latest = max(recorded.values())
    if INDEX in manifest.chunks:  # No index dates a flat sitemap, but none of its pages is later than it is.
        dates = (listing.entry.lastmod for listing in _listings(out / INDEX, ChunkId("", 1)))
        return any(when and as_moment(when) > latest for when in dates)
    return any(when and as_moment(when) > recorded.get(name, latest) for name, when in manifest.chunks.items())


def _take_from_files(ledger: Ledger, out: Path, manifest: Manifest) -> None:
    log.warning("The state has no record of the sitemap in %s, so its URLs and dates are taken from the files.", out)
    draft = ledger.begin_draft()
    for name in manifest.chunks:
        if chunk := chunk_named(name):
            draft.add(_listings(out / name, chunk))
    if draft.count():
        ledger.accept_recovered()


def _listings(path: Path, chunk: ChunkId) -> Iterator[Listing]:
    try:
        with path.open("rb") as stream:
            for item in interruptible(read_file(stream, str(path))):
                if isinstance(item, Entry):
                    entry = tidy(item)
                    yield Listing(key_of(entry.loc), entry, len(page_xml(entry)), chunk.section, chunk=chunk.number)
    except (OSError, InputError) as error:
        log.warning("The dates in %s are lost: %s", path, error.strerror if isinstance(error, OSError) else error)


def put_back_files(ledger: Ledger, settings: Settings) -> None:
    """For a run that publishes nothing: rewrites the recorded sitemap if a deploy has wiped it or rolled it back."""
    publication, out = ledger.record.publication, Path(settings.out)
    if settings.dry_run or ledger.is_empty or not publication or publication.out not in (None, str(as_typed(out))):
        return
    try:
        folder = open_folder(ledger, settings)
        if all(ledger.files.has(name, folder.digest_on_disk(name) or "") for name in ledger.files.latest_changes()):
            return
        if folder.manifest and _is_ahead(folder.path, folder.manifest, ledger):
            return
        draft = ledger.begin_draft()
        draft.add_all_published()
        served_at = publication.indexes[0].removesuffix(INDEX)
        if replace_sitemap(ledger, draft, settings, publication.origin, served_at).written:
            log.error("The last sitemap was missing from %s or out of date there, so it was put back.", out)
    except PublishError as error:
        ledger.rollback()
        log.error("The last sitemap is missing from %s or out of date there, and was not put back. %s", out, error)
