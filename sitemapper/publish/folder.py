"""The output folder, which may be a live web root. Only our own files are replaced, and a reader never sees a part."""

import gzip
import logging
import os
import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import IO

from isal import isal_zlib
from xxhash import xxh3_128

from crawler import clock
from crawler.errors import InputError
from crawler.page.dates import as_moment
from sitemapper.errors import PublishError, remedy_for
from sitemapper.files import WORLD_READABLE, ScratchFile
from sitemapper.formats.read.reader import ChildSitemap, read_file
from sitemapper.publish.lastmod import is_future
from sitemapper.settings import SECTION_NAME

log = logging.getLogger(__name__)

INDEX = "sitemap.xml"
_MARK = "Written by sitemapper."
_COMMENT = re.compile(rb"<!-- " + _MARK.encode() + rb"(?: Also ours: ([^>]*))? -->")
_OUR_NAMES = re.compile(rf"sitemap(?:(?:-{SECTION_NAME})?-\d{{5,}})?\.(?:xml|xml\.gz|txt|rss|atom|mrss|html)")
_NEWS_NAME = re.compile(r"sitemap-news-\d+\.")
_ASIDE = ".sitemapper-{}.tmp"


def index_comment(other_files: Iterable[str]) -> str:
    """Marks the index as ours, and names those of our files that it does not list."""
    names = " ".join(other_files)
    return f"{_MARK} Also ours: {names}" if names else _MARK


def is_our_index(stream: IO[bytes]) -> bool:
    return bool(_COMMENT.search(stream.read(1 << 20)))


class OutputFolder:
    """`stage` every file, index last; then `commit`, or `discard`."""

    def __init__(
        self,
        path: Path,
        *,
        force: bool,
        recorded: Mapping[str, Mapping[str, datetime]] = {},
        adopted: Collection[str] = (),
    ) -> None:
        """`recorded` has by name and digest the files that we wrote, even if a crash kept them out of the index.

        `adopted` are the names of another tool's files that may be replaced.
        """
        self.path, self.recorded, self._force, self._adopted = path, recorded, force, adopted
        self.chunks: dict[str, date | None] = {}  # Those that the index on disk lists, if that is ours.
        self._named: set[str] = set()  # All that it says are ours.
        self.taken_over: dict[str, str] = {}  # The digests of the adopted files that will be replaced.
        self.digests: dict[str, str] = {}  # Of every file of this publication, changed or not.
        self.changed: list[str] = []
        self.undeletable: list[str] = []  # Old files that `commit` had to leave.
        with self._reporting("read"):
            self.has_our_index = (path / INDEX).is_file() and self._read_index()

    def _read_index(self) -> bool:
        with (self.path / INDEX).open("rb") as stream:
            comment = _COMMENT.search(stream.read(1 << 20))
        if not comment:
            return False
        others = list(filter(_OUR_NAMES.fullmatch, (comment[1] or b"").decode(errors="replace").split()))
        for index in [INDEX, *(name for name in others if name.startswith("sitemap-index-"))]:
            with suppress(FileNotFoundError, InputError), (self.path / index).open("rb") as stream:
                for child in read_file(stream, index):
                    if not isinstance(child, ChildSitemap):  # It was written with --flat, and is its own one chunk.
                        self.chunks[index] = None
                        break
                    if _OUR_NAMES.fullmatch(name := child.loc.rpartition("/")[2]):
                        self.chunks[name] = child.lastmod
        self._named = {INDEX, *self.chunks, *others}
        return True

    @cached_property
    def now(self) -> datetime:
        """The one time of this publication."""
        return clock.moment()

    def is_as_recorded(self, name: str) -> bool:
        return self.digest_on_disk(name) in self.recorded.get(name, {})

    def check_index_is_ours(self) -> None:
        if os.path.lexists(self.path / INDEX):
            self._check_is_ours(INDEX, self.digest_on_disk(INDEX))

    def _check_is_ours(self, name: str, digest: str | None) -> None:
        if (self.path / name).is_dir():
            raise PublishError(f"{self.path / name} is a folder. Move it, or choose another --out.")
        if name in self._named or digest in self.recorded.get(name, {}):
            return
        if name in self._adopted:
            self.taken_over[name] = digest or ""
        elif not self._force:
            adopt = f"--adopt {self.path / name} to take it over with its URLs and dates, or " * (name == INDEX)
            raise PublishError(
                f"{self.path / name} was not written by Sitemapper, so nothing was published. "
                f"Add {adopt}--force to replace it, or choose another --out."
            )

    def digest_on_disk(self, name: str) -> str | None:
        """Of the content, so that another gzip library changes nothing. None if it cannot be read."""
        digest = xxh3_128()
        try:
            with self._open(name) as stream:
                while block := stream.read(1 << 20):
                    digest.update(block)
        except (OSError, EOFError, zlib.error):
            return None
        return digest.hexdigest()

    def count_urls(self) -> int:
        """In the sitemap that is there now, as far as it can be read. News files only repeat URLs."""
        count = 0
        for name in self.chunks:
            if not _NEWS_NAME.match(name):
                with suppress(OSError, EOFError, zlib.error), self._open(name) as stream:
                    for line in stream:
                        count += line.count(b"<url>")
        return count

    def _open(self, name: str) -> gzip.GzipFile | IO[bytes]:
        return gzip.open(self.path / name) if name.endswith(".gz") else (self.path / name).open("rb")

    def changed_at(self, name: str) -> datetime:
        """For a staged file. A change always moves the date, so the index changes whenever a chunk does."""
        recorded, in_index = self.recorded.get(name, {}).get(self.digests[name]), self.chunks.get(name)
        if recorded and not is_future(recorded, self.now):
            return recorded
        if in_index is None or is_future(in_index, self.now):
            return self.now
        before = as_moment(in_index)
        return max(self.now, before + timedelta(seconds=1)) if name in self.changed else before

    def keep(self, name: str) -> bool:
        """In place of `stage`, for a file that is to stay as we last wrote it. False if the one there is not so."""
        digests = list(self.recorded.get(name, {}))  # Two, if a crash has left it in doubt.
        if name not in self._named or digests != [self.digest_on_disk(name)]:
            return False
        self.digests[name] = digests[0]
        return True

    def stage(self, name: str, blocks: Iterable[bytes]) -> None:
        """Puts a file aside in the folder, unless the one there is the same."""
        digest = xxh3_128()
        # A zlib stream with a gzip wrapper has no name or time in its header, so equal content is equal bytes.
        packer = isal_zlib.compressobj(2, wbits=31) if name.endswith(".gz") else None
        with ScratchFile() as spool:
            for block in blocks:
                digest.update(block)
                spool.write(packer.compress(block) if packer else block)
            with self._reporting("write"):
                spool.write(packer.flush() if packer else b"")
                self._put_aside(name, digest.hexdigest(), spool)

    def _put_aside(self, name: str, digest: str, content: IO[bytes]) -> None:
        self.digests[name] = digest
        if os.path.lexists(self.path / name):
            if (on_disk := self.digest_on_disk(name)) == digest:
                return
            self._check_is_ours(name, on_disk)
        self.changed.append(name)
        aside = self.path / _ASIDE.format(name)
        aside.unlink(missing_ok=True)
        with aside.open("xb") as stream:
            content.seek(0)
            shutil.copyfileobj(content, stream)
            stream.flush()
            os.fsync(stream.fileno())
        aside.chmod(WORLD_READABLE)

    def commit(self) -> None:
        """At every moment the index is whole and all that it names exists."""
        with self._reporting("write"):
            for name in self.changed:
                if name == INDEX:
                    self._sync()
                (self.path / _ASIDE.format(name)).replace(self.path / name)
            if self.changed:
                self._sync()
        for name in sorted({*self._named, *self.recorded} - self.digests.keys()):
            if name in self._named or self.is_as_recorded(name):
                try:
                    (self.path / name).unlink(missing_ok=True)
                except OSError as error:
                    log.warning("Could not remove %s, which is no longer used: %s.", self.path / name, error.strerror)
                    self.undeletable.append(name)

    def discard(self) -> None:
        """Removes what was put aside, by this run or by one that was killed."""
        for aside in self.path.glob(_ASIDE.format("*")):
            with suppress(OSError):
                aside.unlink()

    def _sync(self) -> None:
        # Windows, and some network and container file systems, cannot sync a folder. The files themselves are synced.
        with suppress(OSError):
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @contextmanager
    def _reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PublishError(
                f"Could not {verb} in {self.path}: {error.strerror or error}. The sitemap there is still valid. "
                + remedy_for(error)
            ) from None
