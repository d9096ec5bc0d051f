"""Gzip and line ends, for sitemaps, lists and logs alike."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, cast

MAX_LINE_CHARS = 2**20
GZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error)

_MAX_GZIP_LAYERS = 2  # Some servers compress a .gz file again.


def gunzipped(stream: IO[bytes]) -> io.BufferedReader:
    """The stream, unpacked if it is gzip. This and reading it may raise GZIP_ERRORS."""
    start, whole = peeked(stream, 2)
    for _ in range(_MAX_GZIP_LAYERS):
        if start == b"\x1f\x8b":
            start, whole = peeked(cast("IO[bytes]", gzip.GzipFile(fileobj=whole)), 2)
    return whole


def peeked(stream: IO[bytes], size: int) -> tuple[bytes, io.BufferedReader]:
    """A stream's start, and the whole stream again, since a pipe cannot seek."""
    start = stream.read(size)
    return start, io.BufferedReader(_Rejoined(start, stream))


class _Rejoined(io.RawIOBase):
    def __init__(self, taken: bytes, rest: IO[bytes]) -> None:
        # With `read1`, what comes before damaged gzip data is not lost with it.
        self._taken, self._read = io.BytesIO(taken), getattr(rest, "read1", rest.read)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._taken.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def whole_lines(texts: Iterable[str]) -> Iterator[str]:
    """The text in blocks of whole lines, with an LF between lines. A line over MAX_LINE_CHARS may lose its start."""
    newlines, pending = io.IncrementalNewlineDecoder(None, translate=True), ""
    for text in chain(texts, ["\n"]):
        lines, end, pending = (pending[-MAX_LINE_CHARS - 1 :] + newlines.decode(text)).rpartition("\n")
        if end:
            yield lines
