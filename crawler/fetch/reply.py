"""A request, what it came to, and what the headers of its answer mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO

from msgspec import Struct
from multidict import CIMultiDict, CIMultiDictProxy

from crawler import clock
from crawler.page.dates import as_moment, parse_date
from crawler.reasons import Reason, remedy

MAX_PAGE_BYTES = 15_000_000
MAX_RETRY_AFTER_S = 300
HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_DOCUMENT_TYPES = (
    "application/pdf",
    "application/x-pdf",
    "application/msword",
    "application/rtf",
    "text/rtf",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.ms-word",
    "application/vnd.openxmlformats-officedocument.",
    "application/vnd.oasis.opendocument.",
)
_NO_HEADERS: CIMultiDictProxy[str] = CIMultiDictProxy(CIMultiDict())


def is_document_type(media_type: str) -> bool:
    return media_type.startswith(_DOCUMENT_TYPES)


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
    is_aside: bool = False  # Its answer says nothing of how the server bears the crawl.


class Reply(Struct):
    url: str
    status: int | None = None
    headers: CIMultiDictProxy[str] = _NO_HEADERS
    reason: Reason | None = None  # Set unless the answer is a 200 or an expected 304.
    detail: str | None = None
    advice: str | None = None  # Where the cause suggests a better remedy than its reason does.
    location: str | None = None
    media_type: str = ""
    charset: str | None = None
    body: bytes = b""
    first_bytes: bytes = b""  # Of a document, which is not read further.
    is_cut_short: bool = False  # The body is over the size limit, and this is its start.
    is_whole: bool = True  # False if the end of the body may be missing.
    earlier_cookies: tuple[str, ...] = ()  # The Set-Cookie lines of the redirects that led to this answer.
    latency_s: float = 0.0
    is_final: bool = False  # A failure that another try would not mend in good time.
    retry_at: float = 0.0  # The earliest time for another try, on the monotonic clock.

    def trouble(self) -> str:
        """The cause and the remedy, for an answer that is no page."""
        reason, detail = (self.reason, self.detail) if self.reason else (Reason.NOT_A_PAGE, self.media_type)
        return f"{reason.explain(detail)}. {self.advice or remedy(reason)}".rstrip()

    @property
    def content_encoding(self) -> str:
        return ",".join(self.headers.getall("Content-Encoding", ()))

    @property
    def set_cookies(self) -> tuple[str, ...]:
        return (*self.earlier_cookies, *map(as_text, self.headers.getall("Set-Cookie", ())))

    @property
    def retry_after_s(self) -> float:
        return retry_after_s(self.headers.get("Retry-After"), self.headers.get("Date"))

    @property
    def is_html(self) -> bool:
        return self.media_type in HTML_TYPES

    @property
    def is_page(self) -> bool:
        return self.status == 200 and not self.reason and (self.is_html or is_document_type(self.media_type))


def as_text(header: str) -> str:
    """aiohttp keeps a header's bytes that are not UTF-8 as surrogates, which nothing else accepts."""
    return header if header.isascii() else header.encode(errors="surrogateescape").decode(errors="replace")


@lru_cache(maxsize=256)
def http_time(value: str | None) -> float | None:
    when = parse_date(value) if value else None
    return as_moment(when).timestamp() if when else None


def is_longest_pause(seconds: float) -> bool:
    return seconds >= MAX_RETRY_AFTER_S


def retry_after_s(value: str | None, server_date: str | None = None) -> float:
    if not value:
        return 0.0
    try:
        seconds = float(value)
    except ValueError:
        seconds = (http_time(value) or 0.0) - (http_time(server_date) or clock.now())
    return min(seconds, MAX_RETRY_AFTER_S) if seconds > 0 else 0.0
