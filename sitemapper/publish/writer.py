"""The streaming writer on its own, for programs that know their URLs."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Self

from crawler import clock
from crawler.errors import InputError
from crawler.options import check
from crawler.urls.spelling import escape, resolve
from sitemapper.errors import PublishError
from sitemapper.formats.entry import MAX_BYTES_PER_FILE, MAX_NEWS_PER_FILE, MAX_URLS_PER_FILE, Entry
from sitemapper.formats.write.tidy import tidy_noting_cuts
from sitemapper.formats.write.xml import URLSET_HEAD, URLSET_TAIL, url_xml
from sitemapper.notes import Notes
from sitemapper.publish.folder import OutputFolder
from sitemapper.publish.guard import is_too_great
from sitemapper.publish.write import Layout, stage_indexes
from sitemapper.settings import Settings
from sitemapper.state.open import holding_folder


class SitemapWriter:
    """Writes chunks and an index in flat memory. They replace the old ones when the `with` block ends well.

    Entries are written in the order given; nothing is remembered, so repeats are the caller's to avoid.
    The end of the block raises PublishError if the count of URLs falls by over `max_loss` percent, unless `force`.
    """

    def __init__(
        self,
        out: str | os.PathLike[str],
        served_at: str,
        *,
        max_urls_per_file: int = MAX_URLS_PER_FILE,
        max_bytes_per_file: int = MAX_BYTES_PER_FILE,
        gzip: bool = True,
        max_loss: float = Settings().max_loss,
        force: bool = False,
    ) -> None:
        limits = {"max_urls_per_file": max_urls_per_file, "max_bytes_per_file": max_bytes_per_file}
        check(Settings, {"served_at": served_at, "max_loss": max_loss, **limits})
        folder_url = escape(resolve(served_at) or "").rstrip("/") + "/"
        self._layout = Layout(folder_url, max_urls_per_file, max_bytes_per_file, gzip)
        self._out, self._max_loss, self._force = Path(out), max_loss, force
        self._notes = Notes()
        self._open_chunk, self._whole = ExitStack(), ExitStack()
        self._write: Callable[[bytes], None] | None = None
        self._total = self._number = self._urls = self._news = self._bytes = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(holding_folder(self._out))
            self._folder = OutputFolder(self._out, force=self._force)
            self._folder.check_index_is_ours()
            stack.callback(self._folder.discard)
            self._whole = stack.pop_all()
        return self

    def add(self, entry: Entry | str) -> None:
        """Raises InputError for an entry that cannot be listed; the writer can go on."""
        entry = tidy_noting_cuts(Entry(entry) if isinstance(entry, str) else entry, self._notes)
        xml, layout = url_xml(entry), self._layout
        if len(xml) > layout.room_bytes:
            raise InputError(f"The entry for {entry.loc} takes {len(xml):,} bytes. Raise max_bytes_per_file.")
        is_full = self._urls == layout.max_urls or self._bytes + len(xml) > layout.room_bytes
        if self._write is None or is_full or (entry.news and self._news == MAX_NEWS_PER_FILE):
            self._end_chunk()
            self._number += 1
            self._write = self._open_chunk.enter_context(self._folder.staging(layout.chunk_name(self._number)))
            self._write(URLSET_HEAD)
            self._urls = self._news = self._bytes = 0
        self._write(xml)
        self._total += 1
        self._urls, self._news, self._bytes = self._urls + 1, self._news + bool(entry.news), self._bytes + len(xml)

    def _end_chunk(self) -> None:
        if self._write:
            self._write(URLSET_TAIL)
            self._open_chunk.close()

    def _check_loss(self) -> None:
        published = self._folder.count_urls()
        if is_too_great(published - self._total, published, self._max_loss):
            raise PublishError(
                f"Not published: {self._total:,} would replace the {published:,} URLs in {self._out}. "
                "The last sitemap stays. If this is intended, pass force=True, or raise max_loss."
            )

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._whole:
            if error:
                self._open_chunk.__exit__(kind, error, traceback)
                return
            if not self._write:
                raise InputError("No entry was added, and a sitemap cannot be empty. The old files are untouched.")
            self._end_chunk()
            if not self._force:
                self._check_loss()
            folder, now = self._folder, clock.moment()
            stage_indexes(folder, self._layout, [(name, folder.changed_at(name, now)) for name in folder.digests])
            folder.commit()
            self._notes.warn()
