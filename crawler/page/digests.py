"""Short stand-ins for long texts."""

import re
from string import ascii_letters

from xxhash import xxh3_64_intdigest

DETAIL_BITS = 31
_NUMBER = re.compile(r"\d[\dA-Za-z]*+(?>[.,:/٬٫-]\d++)*+")


def digest(data: str | bytes) -> int:
    """63 bits, which SQLite stores as an integer."""
    return xxh3_64_intdigest(data.encode() if isinstance(data, str) else data) >> 1


def joined_digest(main: str, details: str) -> int:
    """Its bits above DETAIL_BITS depend on `main` alone."""
    return digest(main) ^ digest(details) % (1 << DETAIL_BITS)


def without_numbers(text: str) -> str:
    """`#` stands for a number in any script, or a word that holds one, such as the token a8f3k."""
    *before, rest = _NUMBER.split(text)  # Seeking a word's first digit is much faster than trying every word.
    return "".join([piece.rstrip(ascii_letters) + "#" for piece in before]) + rest
