"""What kind of thing a body is: by its Content-Type or, as in a browser, by its first bytes."""

import re
from functools import lru_cache

SNIFFED_BYTES = 1445  # As in the WHATWG's MIME Sniffing, §5.2.

_MEDIA_TYPE = re.compile(r"""[\s"']*([\w.+-]+/[\w.+-]+)""", re.ASCII)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.ASCII | re.IGNORECASE)
_SAY_NOTHING = ("unknown/unknown", "application/unknown")
# What servers call any download. It says that the body is no HTML page, and nothing more.
DOWNLOAD_TYPES = frozenset(
    {"application/octet-stream", "binary/octet-stream"}
    | {"application/download", "application/x-download", "application/force-download"}
)
_DOCUMENT_STARTS = {
    "application/pdf": re.compile(rb"%PDF-"),
    "application/rtf": re.compile(rb"\{\\rtf"),
    # These two are zip files, told by the name of their first member.
    "application/vnd.oasis.opendocument.*": re.compile(rb"(?s)PK\x03\x04.{26}mimetypeapplication/vnd\.oasis"),
    "application/vnd.openxmlformats-officedocument.*": re.compile(
        rb"(?s)PK\x03\x04.{26}(?:\[Content_Types]\.xml|docProps/|word/|xl/|ppt/)"
    ),
}
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
    rb"<(?:!--|(?:!doctype\s+html|html|head|body|title|meta|link|script|style|iframe|h1|div|font|table|a|b|br|p)[\s>])",
    re.IGNORECASE,
)


@lru_cache(maxsize=64)
def parse_content_type(header: str) -> tuple[str, str | None]:
    """The media type, or "" if it names none, and the charset. `text/html charset=utf-8` lacks only a semicolon."""
    media_type, charset = _MEDIA_TYPE.match(header.lower()), _CHARSET.search(header)
    return media_type[1] if media_type and media_type[1] not in _SAY_NOTHING else "", charset and charset[1]


def sniff(start: bytes) -> str:
    """The media type of a body that came with none, or "" if it is no page."""
    if _HTML_START.match(start, 0, SNIFFED_BYTES):
        return "text/html"
    return sniff_document(start)


def sniff_document(start: bytes) -> str:
    return next((media_type for media_type, pattern in _DOCUMENT_STARTS.items() if pattern.match(start)), "")
