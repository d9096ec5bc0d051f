"""Files that are never seen half written: one that replaces another, and one that is only for the moment."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO

from sitemapper.errors import PublishError

WORLD_READABLE = 0o644

_SPOOL_BYTES = 4 << 20


class ScratchFile(SpooledTemporaryFile[bytes]):
    """In memory while it is small. A full disk raises no OSError, which callers would blame on what they read."""

    def __init__(self) -> None:
        super().__init__(_SPOOL_BYTES)

    def write(self, data: Any) -> int:
        try:
            count = super().write(data)
            self.flush()
        except OSError as error:
            raise PublishError(
                f"Could not write a temporary file: {error.strerror}. Free some space, or set TMPDIR to another disk."
            ) from None
        return count

    def close(self) -> None:
        with suppress(OSError):  # It would try a failed write again.
            super().close()

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def replacing(
    path: Path, *, encoding: str = "utf-8", mode: int | None = None, keep_owner: bool = False
) -> Iterator[TextIO]:
    """A stream whose text becomes the file at `path` if the block ends well. Line ends are written as given.

    A symlink is written through. A file that is there keeps its mode unless `mode` is given.
    """
    if path.exists() and not path.is_file():  # A pipe or a device must stay one.
        with path.open("w", encoding=encoding, newline="") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    aside = target.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        with aside.open("x", encoding=encoding, newline="") as stream:
            if target.exists():
                old, new = target.stat(), aside.stat()
                if keep_owner and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                    os.chown(aside, old.st_uid, old.st_gid)
                aside.chmod(stat.S_IMODE(old.st_mode))
            if mode is not None:
                aside.chmod(mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        aside.replace(target)  # Only now, since Windows neither renames nor deletes an open file.
    finally:
        with suppress(OSError):
            aside.unlink()
