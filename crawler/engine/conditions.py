"""Conditional requests: what to send, and what to keep for next time (RFC 9110 §13)."""

import re

from crawler.fetch.reply import Reply, last_modified_age_s
from crawler.page.directives import read_directives
from crawler.store.pages import StoredPage

_CLOCK_SLACK_S = 2


def conditions_for(stored: StoredPage) -> dict[str, str]:
    conditions = {"If-None-Match": stored.etag} if stored.etag else {}
    if stored.last_modified:
        conditions["If-Modified-Since"] = stored.last_modified
    return conditions


def has_header_directives(reply: Reply) -> bool:
    """A header comes and goes with the server's settings while the file, and so its ETag, stays the same."""
    values = reply.all_headers("X-Robots-Tag")
    return bool(values) and read_directives(values) != read_directives(())


def validators(reply: Reply, stored: StoredPage | None) -> tuple[str | None, str | None, int | None]:
    """The ETag and Last-Modified to send next time, and that date as Unix time if it is evidence of anything."""
    etag, last_modified = _sendable(reply.header("ETag")), _sendable(reply.header("Last-Modified"))
    modified, age_s = last_modified_age_s(reply) or (0.0, 0.0)
    evidence = int(modified) if age_s > reply.latency_s + _CLOCK_SLACK_S else None
    if has_header_directives(reply):
        return None, None, evidence
    if age_s < 1:
        last_modified = None  # A change within the same second would go unseen.
    # Apache marks a compressed answer's ETag and then never matches it, and while it is sent the date is ignored.
    if stored and etag and last_modified and stored.etag in (etag, ""):
        etag = ""
    return etag, last_modified, evidence


def document_version(reply: Reply) -> str:
    """What tells one version of an unread document from another and, if possible, outlasts a redeployment."""
    size, etag = reply.header("Content-Length") or "", reply.header("ETag") or ""
    # Web servers make a file's ETag of its size and its time, and the time says nothing.
    if size.isdecimal() and (not etag or ":" in etag or f"{int(size):x}" in re.split(r'["-]', etag)):
        return size
    return ascii((size, etag or reply.header("Last-Modified")))


def _sendable(value: str | None) -> str | None:
    return value if value and value.isascii() and value.isprintable() and len(value) < 500 else None
