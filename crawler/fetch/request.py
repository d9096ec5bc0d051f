"""What is asked of a site."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import BinaryIO

MAX_PAGE_BYTES = 15_000_000


@dataclass(slots=True)
class Request:
    """By default, only the body of an HTML page is read."""

    url: str
    headers: Mapping[str, str] | None = None
    method: str = "GET"
    body: bytes = b""
    max_bytes: int = MAX_PAGE_BYTES
    into: BinaryIO | None = None  # Gets the body of a 200 of any type, in place of the reply.
    is_from_browser: bool = False  # A page's script may read any body, an error's too.
    is_anonymous: bool = False  # It goes without the user's credentials.
