"""A list or a log as a stream of text. Unlike a sitemap, it may be of any size, so it is never held or copied."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import webencodings

from crawler.errors import InputError
from crawler.urls.spelling import printable
from sitemapper.formats.read.streams import GZIP_ERRORS, MAX_LINE_CHARS, gunzipped, peeked, whole_lines

_BLOCK_BYTES = 2**18


class TextInput:
    """An open file, gunzipped if need be, whose start can be looked at before it is read."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = printable(name)
        self.start, self.stream = peeked(gunzipped(stream), _BLOCK_BYTES)
        self.head: str = webencodings.decode(self.start, "utf-8")[0]

    def texts(self, errors: str = "replace") -> Iterator[str]:
        blocks = iter(partial(self.stream.read, _BLOCK_BYTES), b"")
        return webencodings.iter_decode(blocks, "utf-8", errors)[0]

    def lines(self, skip: int = 0) -> Iterator[str]:
        return chain.from_iterable(block.split("\n") for _, block in self.blocks(skip))

    def blocks(self, skip: int = 0) -> Iterator[tuple[int, str]]:
        """Many lines at a time, with the number of the first."""
        number = 1
        for block in whole_lines(self.texts()):
            if len(block.partition("\n")[0]) > MAX_LINE_CHARS:  # Only the first can be longer than a block.
                raise InputError(
                    f"{self.name}, line {number}: longer than the limit of {MAX_LINE_CHARS:,} characters. "
                    "Put each URL on a line of its own."
                )
            skipped = max(0, skip + 1 - number)
            for rest in block.split("\n", skipped)[skipped:]:
                yield number + skipped, rest
            number += block.count("\n") + 1


@contextmanager
def open_input(source: Path | IO[bytes] | None, name: str = "standard input") -> Iterator[TextInput]:
    """A file, an open stream of this name, or standard input for None. A failure to read it becomes an InputError."""
    name = printable(str(source) if isinstance(source, Path) else name)
    try:
        with source.open("rb") if isinstance(source, Path) else source or nullcontext(sys.stdin.buffer) as stream:
            yield TextInput(stream, name)
    except GZIP_ERRORS as error:
        raise InputError(f"{name}: the gzip data is damaged or cut short. Compress or copy the file again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Give the path of a readable file.") from error
