"""Compressing a page for the state. With one of the site's own pages as dictionary, its theme costs next to nothing."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LEVEL = 1


class Packer:
    def __init__(self, sample_page: bytes) -> None:
        self._dictionary = zstd.ZstdDict(sample_page.ljust(8), is_raw=True)
        self._compressor = zstd.ZstdCompressor(_LEVEL, zstd_dict=self._dictionary.as_digested_dict)

    def pack(self, body: bytes) -> bytes:
        return self._compressor.compress(body, zstd.ZstdCompressor.FLUSH_FRAME)

    def unpack(self, packed: bytes) -> bytes:
        return zstd.decompress(packed, zstd_dict=self._dictionary)
