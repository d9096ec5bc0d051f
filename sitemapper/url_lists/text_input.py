"""A list or a log as a stream of text. Unlike a sitemap, it may be of any size, so it is never held or copied."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import webencodings

from crawler.errors import InputError
from crawler.urls.spelling import printable

MAX_LINE_CHARS = 2**20

_BLOCK_BYTES = 2**18


class TextInput:
    """An open file, gunzipped if need be, whose start can be looked at before it is read."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = printable(name)
        self.start = stream.read(_BLOCK_BYTES)
        if self.start.startswith(b"\x1f\x8b"):
            stream = cast("IO[bytes]", gzip.GzipFile(fileobj=io.BufferedReader(_Rejoined(self.start, stream))))
            self.start = stream.read(_BLOCK_BYTES)
        self.stream = io.BufferedReader(_Rejoined(self.start, stream))
        self.head: str = webencodings.decode(self.start, "utf-8")[0]

    def texts(self, errors: str = "replace") -> Iterator[str]:
        """The text in pieces, with every kind of line end as LF, and one at the very end."""
        blocks = iter(partial(self.stream.read, _BLOCK_BYTES), b"")
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        texts = webencodings.iter_decode(blocks, "utf-8", errors)[0]
        return map(newlines.decode, chain(texts, ["\n"]))

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self._line_batches())

    def _line_batches(self) -> Iterator[list[str]]:
        count, pending = 0, ""
        for text in self.texts():
            lines = (pending + text).split("\n")
            pending = lines.pop()
            count += len(lines)
            yield lines
            if len(pending) > MAX_LINE_CHARS:
                raise InputError(
                    f"{self.name}, line {count + 1}: longer than the limit of {MAX_LINE_CHARS:,} characters. "
                    "Put each URL on a line of its own."
                )


@contextmanager
def open_input(path: Path | None) -> Iterator[TextInput]:
    """A file, or standard input for None. A failure to read it becomes an InputError."""
    name = printable(str(path or "standard input"))
    try:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as stream:
            yield TextInput(stream, name)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name}: the gzip data is damaged or cut short. Compress or copy the file again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Give the path of a readable file.") from error


class _Rejoined(io.RawIOBase):
    """A stream with the bytes already taken from it put back, since a pipe cannot seek."""

    def __init__(self, taken: bytes, rest: IO[bytes]) -> None:
        self._taken, self._rest = io.BytesIO(taken), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._taken.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
