"""Bringing the ledger and the files into step: after a crash, a lost state, or a deploy that changed the folder."""

import logging
from collections.abc import Iterator
from pathlib import Path

from crawler.errors import InputError
from crawler.page.dates import as_moment
from crawler.threads import interruptible
from sitemapper.errors import PublishError
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.reader import read_file
from sitemapper.formats.write.tidy import tidy
from sitemapper.publish.folder import INDEX, Manifest
from sitemapper.publish.layout import chunk_named
from sitemapper.publish.replacing import open_folder, replace_sitemap
from sitemapper.publish.shaping import page_xml
from sitemapper.settings import Settings
from sitemapper.state.draft_chunks import ChunkId
from sitemapper.state.ledger import Ledger
from sitemapper.state.listing import Listing, key_of
from sitemapper.state.location import as_typed

log = logging.getLogger(__name__)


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
