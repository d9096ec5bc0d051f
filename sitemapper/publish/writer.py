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
from sitemapper.formats.entry import MAX_BYTES_PER_FILE, MAX_NEWS_PER_FILE, MAX_URLS_PER_FILE, Entry
from sitemapper.formats.write.tidy import tidy
from sitemapper.formats.write.xml import URLSET_HEAD, URLSET_TAIL, url_xml
from sitemapper.publish.folder import OutputFolder
from sitemapper.publish.layout import Layout, stage_indexes
from sitemapper.settings import Settings
from sitemapper.state.locks import holding_folder


class SitemapWriter:
    """Writes chunks and an index in flat memory. They replace the old ones when the `with` block ends well.

    Entries are written in the order given; nothing is remembered, so repeats are the caller's to avoid.
    """

    def __init__(
        self,
        out: str | os.PathLike[str],
        served_at: str,
        *,
        max_urls_per_file: int = MAX_URLS_PER_FILE,
        max_bytes_per_file: int = MAX_BYTES_PER_FILE,
        gzip: bool = True,
        force: bool = False,
    ) -> None:
        limits = {"max_urls_per_file": max_urls_per_file, "max_bytes_per_file": max_bytes_per_file}
        check(Settings, {"served_at": served_at, **limits})
        folder_url = escape(resolve(served_at) or "").rstrip("/") + "/"
        self._layout = Layout(folder_url, max_urls_per_file, max_bytes_per_file, gzip)
        self._out, self._force = Path(out), force
        self._open_chunk, self._whole = ExitStack(), ExitStack()
        self._write: Callable[[bytes], None] | None = None
        self._number = self._urls = self._news = self._bytes = 0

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
        entry = tidy(Entry(entry) if isinstance(entry, str) else entry)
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
        self._urls, self._news, self._bytes = self._urls + 1, self._news + bool(entry.news), self._bytes + len(xml)

    def _end_chunk(self) -> None:
        if self._write:
            self._write(URLSET_TAIL)
            self._open_chunk.close()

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
            folder, now = self._folder, clock.moment()
            stage_indexes(folder, self._layout, [(name, folder.changed_at(name, now)) for name in folder.digests])
            folder.commit()
