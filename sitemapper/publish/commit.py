"""Keeping the files and the ledger in step: replacing them, and mending after a crash, a lost state or a deploy."""

import logging
import sqlite3
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path

from crawler import clock
from crawler.errors import InputError
from crawler.page.dates import as_moment
from crawler.threads import interruptible
from sitemapper.errors import PublishError, remedy_for
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.reader import read_file
from sitemapper.formats.write.tidy import tidy
from sitemapper.publish.adopt import Adoption
from sitemapper.publish.folder import INDEX, OutputFolder
from sitemapper.publish.write import Layout, chunk_named, page_xml, stage_sitemap
from sitemapper.settings import Settings
from sitemapper.state.chunks import ChunkId
from sitemapper.state.draft import Draft
from sitemapper.state.ledger import Ledger
from sitemapper.state.listing import Listing, key_of
from sitemapper.state.location import as_typed
from sitemapper.state.schema import Publication

log = logging.getLogger(__name__)


def open_folder(ledger: Ledger, settings: Settings, adopted: Collection[str] = ()) -> OutputFolder:
    return OutputFolder(Path(settings.out), force=settings.force, recorded=ledger.files.digests(), adopted=adopted)


def replace_files(
    ledger: Ledger,
    draft: Draft,
    folder: OutputFolder,
    settings: Settings,
    origin: str,
    served_at: str,
    adoption: Adoption | None = None,
) -> list[str]:
    """Returns the URLs of the indexes. `record_files` comes next."""
    layout = Layout(served_at, settings.max_urls_per_file, settings.max_bytes_per_file, not settings.no_gzip)
    record = ledger.record
    first_published_at = min(record.first_published_at or clock.now(), clock.now())
    feed_date = datetime.fromtimestamp(first_published_at, UTC)
    try:
        indexes = stage_sitemap(folder, draft, layout, settings, feed_date, adopts=bool(adoption and adoption.sources))
        index_urls = [served_at + name for name in indexes]
        if adoption:
            adoption.keep_copies(folder)
        # The state learns of the files before they appear, so that it knows them for ours after any crash.
        for name, digest in folder.digests.items():
            ledger.files.claim(name, digest, folder.changed_at(name))
        for name, digest in folder.taken_over.items():
            ledger.files.claim(name, digest, folder.now)
        ledger.amend(
            publication=Publication(origin, tuple(index_urls), str(as_typed(folder.path)), draft.is_first),
            first_published_at=first_published_at,
            pending_index=folder.digests[INDEX],
            is_search_console_told=record.is_search_console_told and not folder.changed,
        )
        ledger.db.commit()
        folder.commit()
    finally:
        folder.discard()
    return index_urls


def record_files(ledger: Ledger, draft: Draft, folder: OutputFolder, on_accept: Callable[[], None]) -> bool:
    """False if the state could not be saved. The next run then finds the draft's index in place, and accepts it."""
    try:
        ledger.accept_draft(draft)
        ledger.files.keep_only(folder.digests, folder.undeletable)
        on_accept()
        ledger.db.commit()
    except sqlite3.OperationalError as error:
        ledger.db.rollback()
        log.error("The sitemap is published, but the state was not saved (%s). %s", error, remedy_for(error))
        return False
    return True


def reconcile(ledger: Ledger, settings: Settings) -> None:
    """For the start of a run: makes the ledger know all that the files do."""
    folder = open_folder(ledger, settings)
    if not settings.adopt:
        folder.check_index_is_ours()  # Better now than after hours of crawling.
    digest = folder.digest_on_disk(INDEX)
    if digest and digest == ledger.record.pending_index:
        left = Draft(ledger.db)  # The last run ended between replacing the files and saying so.
        left.compare()
        ledger.accept_draft(left)
    elif folder.has_our_index and digest and not folder.is_as_recorded(INDEX):
        if _is_ahead(folder, ledger):
            _take_from_files(ledger, folder)
        else:
            log.warning("The sitemap in %s is older than the last one published, so it is ignored.", folder.path)
    ledger.discard_draft()
    ledger.db.commit()


def _is_ahead(folder: OutputFolder, ledger: Ledger) -> bool:
    """Whether the files are newer than the state, as with a state from a backup, or older, as after a rollback."""
    recorded = ledger.files.latest_changes()
    if ledger.is_empty or not recorded:
        return True
    latest = max(recorded.values())
    if INDEX in folder.chunks:  # No index dates a flat sitemap, but none of its pages is later than it is.
        dates = (listing.entry.lastmod for listing in _listings(folder.path / INDEX, ChunkId("", 1)))
        return any(when and as_moment(when) > latest for when in dates)
    return any(when and as_moment(when) > recorded.get(name, latest) for name, when in folder.chunks.items())


def _take_from_files(ledger: Ledger, folder: OutputFolder) -> None:
    out = folder.path
    log.warning("The state has no record of the sitemap in %s, so its URLs and dates are taken from the files.", out)
    draft = ledger.begin_draft()
    for name in folder.chunks:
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
        if all(map(folder.is_as_recorded, folder.recorded)) or (folder.has_our_index and _is_ahead(folder, ledger)):
            return
        draft = ledger.begin_draft()
        draft.keep_all_but(())
        replace_files(ledger, draft, folder, settings, publication.origin, publication.indexes[0].removesuffix(INDEX))
        record_files(ledger, draft, folder, on_accept=lambda: None)
        if folder.changed:
            log.error("The last sitemap was missing from %s or out of date there, so it was put back.", out)
    except PublishError as error:
        ledger.db.rollback()
        log.error("The last sitemap is missing from %s or out of date there, and was not put back. %s", out, error)
