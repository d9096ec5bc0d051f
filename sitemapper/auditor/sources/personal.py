"""Telling a URL that may be one visitor's own, such as a link to reset a password, from the address of a page."""

import re
from urllib.parse import unquote

from crawler.urls.params import parameters

_MAIL_ADDRESS = re.compile(r"[\w.+-]@[\w.-]+\.[a-z]{2}", re.IGNORECASE)
_SECRET_NAME = re.compile(r"token|secret|passw|pwd|signature|api_?key|^(?:otp|pass|pin)$")
_CODE_NAME = re.compile(r"(?:key|code|hash|auth|sig|invite)$")  # These may also name a page: `?key=shipping`.
_CODE = re.compile(r"(?=.*[0-9]).{6}")
_PIECE = re.compile(r"[A-Za-z0-9]{10,}")
_HEX = re.compile(r"(?=.*[a-f])[0-9a-f]{12,}|[0-9]{20,}", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_LEAST_WORDS = 5
_CHARS_PER_RANDOM_WORD = 3.5
_LONGEST_WORDS = 24


def is_personal(path: str) -> bool:
    """Whether a path, with its query, holds a mail address or a token."""
    text = unquote(unquote(path))  # A link to sign in often carries another URL, escaped once more.
    if _MAIL_ADDRESS.search(text) or _UUID.search(text) or any(map(_is_random, _PIECE.findall(text))):
        return True
    return any(
        value and (_SECRET_NAME.search(name) or (_CODE_NAME.search(name) and _CODE.match(value)))
        for name, value in parameters(text.lower())
    )


def _is_random(piece: str) -> bool:
    """A name such as `Http2Connection` falls into a few long words, and `x7Kq2PzR9d` into many short ones."""
    words = _WORD.findall(piece)
    if len(words) >= _LEAST_WORDS and len(piece) <= _CHARS_PER_RANDOM_WORD * len(words):
        return True
    is_one_case = piece in (piece.lower(), piece.upper())
    return bool(_HEX.fullmatch(piece)) or (is_one_case and len(words) > 1 and len(piece) >= _LONGEST_WORDS)
