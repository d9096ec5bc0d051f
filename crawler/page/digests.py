"""Short stand-ins for long texts."""

import re

from xxhash import xxh3_64_intdigest

# A number in any script, or a word that holds one, such as the token a8f3k.
_NUMBER = re.compile(r"(?<![A-Za-z])[A-Za-z]*+\d[\dA-Za-z]*+(?:[.,:/٬٫-]\d++)*+")


def digest(data: str | bytes) -> int:
    """63 bits, which SQLite stores as an integer."""
    return xxh3_64_intdigest(data.encode() if isinstance(data, str) else data) >> 1


def short_digest(text: str) -> int:
    """32 bits, for where there are many and a rare collision does no harm."""
    return xxh3_64_intdigest(text.encode()) >> 32


def without_numbers(text: str) -> str:
    return _NUMBER.sub("#", text)
