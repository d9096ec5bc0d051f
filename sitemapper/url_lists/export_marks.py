"""What a crawler's export says about a row: its status code, its content type, and whether it may be indexed."""

import re

from crawler.errors import InputError
from crawler.fetch.reply import HTML_TYPES, is_document_type
from crawler.reasons import Reason, reason_for_status
from sitemapper.url_lists.columns import field_among
from sitemapper.url_lists.rows import Fields

# Headings, and the values that a crawler writes under them. A shop's export may have a `status` of "draft".
_STATUS = "statuscode httpstatuscode httpstatus httpcode responsecode status", re.compile(r"[1-5]\d\d(?!\d)")
_MEDIA_TYPE = "contenttype mimetype mediatype", re.compile(r"(?:text|application|image|audio|video|font)/[\w.+-]+")
_WORD_OR_BIT = re.compile(r"[01]$|(?!n/a$|null$|none$)[^\d\s-]\D*$")  # A shop's `listed` may be a date.
_INDEXABLE = "indexability indexable isindexable isindexablepage listed", _WORD_OR_BIT
# A spreadsheet saves true and false in its own language.
_YES = (
    "indexable yes y 1 true wahr vrai verdadero vero verdadeiro waar prawda pravda sant sand sann tosi igaz "
    "doğru истина"
)
_NO = (
    "nonindexable notindexable no n 0 false falsch faux falso onwaar fałsz nepravda falskt falsk usann epätosi hamis "
    "yanlış ложь"
)
_IS_INDEXABLE = {
    word.upper().lower(): is_yes for is_yes, words in ((True, _YES), (False, _NO)) for word in words.split()
}


def take_marks(fields: Fields) -> str | None:
    """Takes a crawler's marks out of a row. Returns the reason to leave the row out of a sitemap, if they give one."""
    status = int(_take(fields, *_STATUS) or 200)
    media_type = _take(fields, *_MEDIA_TYPE) or "text/html"
    indexable = _take(fields, *_INDEXABLE) or "yes"
    if status not in (200, 304):
        return (Reason.REDIRECT if 300 <= status < 400 else reason_for_status(status)).value
    if media_type not in HTML_TYPES and not is_document_type(media_type):  # A PDF stays, as it does in a crawl.
        return Reason.NOT_A_PAGE.value
    if (is_indexable := _IS_INDEXABLE.get(re.sub("[- ]", "", indexable))) is None:
        raise InputError(f"{indexable[:40]!r} does not say whether the page is to be listed. Write true or false.")
    return None if is_indexable else "not_indexable"


def _take(fields: Fields, headings: str, values: re.Pattern[str]) -> str | None:
    field = field_among(tuple(fields), headings)
    if not field or not (value := values.match(str(fields[field]).strip().lower())):
        return None
    del fields[field]
    return value[0]
