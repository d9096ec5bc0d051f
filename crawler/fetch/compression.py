"""Undoing a Content-Encoding, piece by piece and up to a limit.

aiohttp can do this with the same libraries, but it passes `x-gzip` through and cannot tell that a stream was cut off.
"""

import sys
import zlib
from collections.abc import Callable
from typing import Protocol

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


_COMPRESSED_STARTS = (b"\x1f\x8b", b"\x1f\x9d", b"\x28\xb5\x2f\xfd")  # gzip, compress and zstd.


class GarbledError(Exception):
    """The body is not what its Content-Encoding says."""


class _Stream(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Brotli:
    unused_data = b""

    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._stream.is_finished())

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        return bytes(self._stream.process(data, output_buffer_limit=max_length))


# Each takes the first byte of a stream. "deflate" should have zlib's header, and some servers leave it out.
_STREAMS: dict[str, Callable[[int], _Stream]] = {
    "gzip": lambda _: zlib.decompressobj(16 + zlib.MAX_WBITS),
    "x-gzip": lambda _: zlib.decompressobj(16 + zlib.MAX_WBITS),
    "deflate": lambda first: zlib.decompressobj(zlib.MAX_WBITS if first & 0x0F == zlib.DEFLATED else -zlib.MAX_WBITS),
    "br": lambda _: _Brotli(),
    "zstd": lambda _: zstd.ZstdDecompressor(),
}


class Decompressor:
    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._stream: _Stream | None = None
        self.is_finished = False  # A stream has ended, and no other has given anything since.
        self._is_past_the_end = False

    def feed(self, data: bytes, limit: int) -> bytes:
        """Once the result is longer than `limit`, the rest is lost, and nothing more may be fed."""
        result = bytearray()
        # One stream may follow another, as when a cache joins the parts of a page.
        while data and len(result) <= limit and not self._is_past_the_end:
            self._stream = self._stream or _STREAMS[self._coding](data[0])
            try:
                piece = self._stream.decompress(data, limit + 1 - len(result))
            except (zlib.error, brotli.error, zstd.ZstdError):
                if not self.is_finished:
                    raise GarbledError(f"its body is not {self._coding}, as its Content-Encoding says") from None
                self._is_past_the_end = True  # Browsers ignore what a plugin prints after the end.
                break
            result += piece
            self.is_finished = self._stream.eof or (self.is_finished and not piece)
            if not self._stream.eof:
                break
            data, self._stream = self._stream.unused_data, None
        return bytes(result)


def decompressor_for(content_encoding: str) -> Decompressor | None:
    """For the coding that was applied last. Like a browser, we ignore a name that is none, such as `utf-8`."""
    coding = content_encoding.rpartition(",")[2].strip().lower()
    return Decompressor(coding) if coding in _STREAMS else None


def is_compressed(body: bytes) -> bool:
    return body.startswith(_COMPRESSED_STARTS)
