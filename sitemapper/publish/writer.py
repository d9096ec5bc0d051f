"""The streaming writer on its own, for programs that know their URLs."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from crawler.errors import InputError
from crawler.options import check
from crawler.urls.spelling import escape, resolve
from sitemapper.errors import PublishError
from sitemapper.formats.entry import MAX_BYTES_PER_FILE, MAX_NEWS_PER_FILE, MAX_URLS_PER_FILE, Entry
from sitemapper.formats.write.tidy import tidy_noting_cuts
from sitemapper.formats.write.xml import url_xml
from sitemapper.notes import Notes
from sitemapper.publish.folder import OutputFolder
from sitemapper.publish.guard import is_too_great
from sitemapper.publish.write import Layout, stage_indexes, urlset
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
        self._whole, self._lines = ExitStack(), list[bytes]()  # Those of the chunk that is being filled.
        self._total = self._news = self._bytes = 0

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
        is_full = len(self._lines) == layout.max_urls or self._bytes + len(xml) > layout.room_bytes
        if is_full or (entry.news and self._news == MAX_NEWS_PER_FILE):
            self._end_chunk()
        self._lines.append(xml)
        self._total, self._news, self._bytes = self._total + 1, self._news + bool(entry.news), self._bytes + len(xml)

    def _end_chunk(self) -> None:
        self._folder.stage(self._layout.chunk_name(len(self._folder.digests) + 1), urlset([b"".join(self._lines)]))
        self._lines, self._news, self._bytes = [], 0, 0

    def _check_loss(self) -> None:
        published = self._folder.count_urls()
        if is_too_great(published - self._total, published, self._max_loss):
            raise PublishError(
                f"Not published: {self._total:,} would replace the {published:,} URLs in {self._out}. "
                "The last sitemap stays. If this is intended, pass force=True, or raise max_loss."
            )

    def __exit__(self, _kind: object, error: object, _traceback: object) -> None:
        with self._whole:
            if error:
                return
            if not self._total:
                raise InputError("No entry was added, and a sitemap cannot be empty. The old files are untouched.")
            self._end_chunk()
            if not self._force:
                self._check_loss()
            stage_indexes(self._folder, self._layout, list(self._folder.digests))
            self._folder.commit()
            self._notes.warn()
