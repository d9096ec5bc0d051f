"""Short stand-ins for long texts."""

import re

from xxhash import xxh3_64_intdigest

DETAIL_BITS = 31
# A number in any script, or a word that holds one, such as the token a8f3k.
_NUMBER = re.compile(r"(?<![A-Za-z])[A-Za-z]*+\d[\dA-Za-z]*+(?:[.,:/٬٫-]\d++)*+")


def digest(data: str | bytes) -> int:
    """63 bits, which SQLite stores as an integer."""
    return xxh3_64_intdigest(data.encode() if isinstance(data, str) else data) >> 1


def joined_digest(main: str, details: str) -> int:
    """Its bits above DETAIL_BITS depend on `main` alone."""
    return digest(main) ^ digest(details) % (1 << DETAIL_BITS)


def without_numbers(text: str) -> str:
    return _NUMBER.sub("#", text)
