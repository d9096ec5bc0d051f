"""Bringing the ledger into step with the files, after a crash or when the state is lost or out of date."""

import logging
from collections.abc import Iterator
from pathlib import Path

from crawler.errors import InputError
from crawler.threads import interruptible
from sitemapper.formats.entry import Entry
from sitemapper.formats.read.reader import read_file
from sitemapper.formats.write.tidy import tidy
from sitemapper.publish.folder import INDEX, Folder
from sitemapper.publish.layout import chunk_number
from sitemapper.publish.shaping import page_xml
from sitemapper.state.ledger import Ledger, Row, as_columns, key_of

log = logging.getLogger(__name__)


def reconcile(ledger: Ledger, folder: Folder) -> None:
    db = ledger.db
    digest = folder.digest_on_disk(INDEX)
    if digest and digest == db.recall("index being published"):
        ledger.accept_draft()  # The last run ended between replacing the files and saying so.
    elif folder.manifest and digest and not ledger.written_at(INDEX, digest):
        log.warning(
            "The state has no record of the sitemap in %s, so its URLs, dates and chunks are taken from the files.",
            folder.path,
        )
        ledger.begin_draft()
        for name in folder.manifest.chunks:
            if (number := chunk_number(name)) is not None:
                ledger.add(_rows(folder.path / name, number))
        if ledger.count("draft"):
            db.execute(
                """UPDATE draft SET fingerprint = was.fingerprint, stated = was.stated FROM published AS was
                   WHERE was.loc = draft.loc AND was.key = draft.key AND was.lastmod IS draft.lastmod"""
            )
            ledger.replace_published()
            db.remember("keyed by", None)
    ledger.discard_draft()
    db.commit()


def _rows(path: Path, chunk: int) -> Iterator[Row]:
    try:
        with path.open("rb") as stream:
            for item in interruptible(read_file(stream, str(path))):
                if isinstance(item, Entry):
                    entry = tidy(item)
                    yield key_of(entry.loc), entry.loc, chunk, len(page_xml(entry)), *as_columns(entry), 0, ""
    except (OSError, InputError) as error:
        log.warning("The dates in %s are lost: %s", path, error.strerror if isinstance(error, OSError) else error)
