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


_MAX_LAYERS = 5
_LAYER_SLACK_BYTES = 2**16  # A stream may be a little longer than what it holds.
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
        self._stream, self._fed = brotli.Decompressor(), bytearray()

    @property
    def eof(self) -> bool:
        return bool(self._stream.is_finished())

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        try:
            result = bytes(self._stream.process(data, output_buffer_limit=max_length))
        except brotli.error:
            result = self._up_to_the_end(data, max_length)
        self._fed += data
        return result

    def _up_to_the_end(self, data: bytes, max_length: int) -> bytes:
        """The library fails on bytes after a stream, and does not say where it ended. So go again, byte by byte."""
        self._stream, result = brotli.Decompressor(), bytearray()
        self._stream.process(bytes(self._fed))
        for at in range(len(data)):
            result += self._stream.process(data[at : at + 1], output_buffer_limit=max_length)
            if self.eof or len(result) >= max_length:
                break
        return bytes(result)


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


class Layers:
    """Undoes each coding that a header lists, the last one first."""

    def __init__(self, codings: list[str]) -> None:
        self._outer, self._codings_left = Decompressor(codings[-1]), codings[:-1]
        self._inner: Layers | None = None

    @property
    def is_finished(self) -> bool:
        return (self._inner or self._outer).is_finished

    def feed(self, data: bytes, limit: int) -> bytes:
        data = self._outer.feed(data, limit + (_LAYER_SLACK_BYTES if self._inner or self._codings_left else 0))
        if data and self._codings_left:
            # Some servers say `gzip, gzip` of a body that was gzipped once.
            if "gzip" not in self._codings_left[-1] or data.startswith(b"\x1f"):
                self._inner = Layers(self._codings_left)
            self._codings_left = []
        return self._inner.feed(data, limit) if self._inner else data


def decompressor_for(content_encoding: str) -> Layers | None:
    """Like a browser, we ignore a name that is no coding, such as `utf-8`."""
    if not content_encoding:
        return None
    codings = [name for name in map(str.strip, content_encoding.lower().split(",")) if name in _STREAMS]
    return Layers(codings[-_MAX_LAYERS:]) if codings else None


def is_compressed(body: bytes) -> bool:
    return body.startswith(_COMPRESSED_STARTS)
