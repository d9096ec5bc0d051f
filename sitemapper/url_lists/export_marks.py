"""What a crawler's export says about a row: its status code, its content type, and whether it may be indexed."""

import re

from crawler.fetch.reply import HTML_TYPES, is_document_type
from crawler.reasons import Reason, reason_for_status
from sitemapper.url_lists.columns import field_among
from sitemapper.url_lists.rows import Fields

# Headings, and the values that a crawler writes under them. A shop's export may have a `status` of "draft".
_STATUS = "statuscode httpstatuscode httpstatus httpcode responsecode status", re.compile(r"[1-5]\d\d(?!\d)")
_MEDIA_TYPE = "contenttype mimetype mediatype", re.compile(r"(?:text|application|image|audio|video|font)/[\w.+-]+")
_INDEXABLE = (
    "indexability indexable isindexable isindexablepage listed",
    re.compile(r"(?:non-?|not )?indexable|(?:true|false|yes|no)$"),
)


def take_marks(fields: Fields) -> str | None:
    """Takes a crawler's marks out of a row. Returns the reason to leave the row out of a sitemap, if they give one."""
    status = int(_take(fields, *_STATUS) or 200)
    media_type = _take(fields, *_MEDIA_TYPE) or "text/html"
    indexable = _take(fields, *_INDEXABLE) or "yes"
    if status not in (200, 304):
        return (Reason.REDIRECT if 300 <= status < 400 else reason_for_status(status)).value
    if media_type not in HTML_TYPES and not is_document_type(media_type):  # A PDF stays, as it does in a crawl.
        return Reason.NOT_A_PAGE.value
    return None if indexable in ("indexable", "true", "yes") else "not_indexable"


def _take(fields: Fields, headings: str, values: re.Pattern[str]) -> str | None:
    field = field_among(tuple(fields), headings)
    if not field or not (value := values.match(str(fields[field]).strip().lower())):
        return None
    del fields[field]
    return value[0]
