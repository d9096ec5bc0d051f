"""Conditional requests: what to send, and what to keep for next time (RFC 9110 §13)."""

import re

from msgspec.structs import replace

from crawler import clock
from crawler.clock import DAY_S
from crawler.engine.site import page_headers
from crawler.fetch.reply import Reply, http_time
from crawler.page.digests import digest
from crawler.page.directives import read_directives
from crawler.page.facts import Parsed
from crawler.store.pages import StoredPage

# A 304 can keep a mistake alive, such as a file that was rolled back, so each page is fetched in full in turn.
_TURN_DAYS = 21
_REST_DAYS = 7  # After a full fetch. So the longest wait is under four weeks.
_CLOCK_SLACK_S = 2
_CODING_SUFFIX = re.compile(r'-(?:gzip|br|zstd)(?="$)')


def conditions_for(stored: StoredPage) -> dict[str, str]:
    conditions = {}
    if stored.etag:
        # Apache marks a compressed answer's ETag, and then matches only the unmarked one.
        conditions["If-None-Match"] = ", ".join(dict.fromkeys([stored.etag, _CODING_SUFFIX.sub("", stored.etag)]))
    if stored.last_modified:
        conditions["If-Modified-Since"] = stored.last_modified
    return conditions


def is_due_in_full(url_id: int, read_at: int | None, now: int) -> bool:
    """A page's turn goes by its id, since a first crawl or a deployment has all pages read on one day."""
    if read_at is None or read_at > now:
        return True
    earliest = read_at // DAY_S + _REST_DAYS
    return now // DAY_S >= earliest + (url_id - earliest) % _TURN_DAYS


def seen_again(stored: StoredPage, fresh: StoredPage) -> StoredPage:
    """For the same answer as last time. A Last-Modified that we did not trust then is no better now."""
    was_distrusted = not stored.last_modified and stored.header_date and stored.header_date == fresh.header_date
    return replace(fresh, last_modified=None) if was_distrusted else fresh


def has_header_directives(reply: Reply) -> bool:
    """A header comes and goes with the server's settings while the file, and so its ETag, stays the same."""
    values = reply.headers.getall("X-Robots-Tag", ())
    has_robots_rule = bool(values) and read_directives(values) != read_directives(())
    return has_robots_rule or any(
        "canonical" in value or "hreflang" in value for value in reply.headers.getall("Link", ())
    )


def is_reusable(reply: Reply, parsed: Parsed) -> bool:
    """Whether the stored page may stand in for a later answer. It would not say again what it is warned of."""
    return not (reply.is_cut_short or parsed.moved_to or parsed.is_script_shell)


def validators(reply: Reply, *, is_noindex: bool) -> tuple[str | None, str | None]:
    """The ETag and Last-Modified to send next time."""
    if not reply.is_whole or has_header_directives(reply):
        return None, None
    _, age_s = _modified(reply)
    # A change within the same second would go unseen. A holding page is newer than the real one that follows it.
    has_use = age_s >= 1 and not is_noindex
    return _sendable(reply.headers.get("ETag")), _sendable(reply.headers.get("Last-Modified")) if has_use else None


def header_date(reply: Reply) -> int | None:
    """Last-Modified as Unix time, unless it is simply the time of the request."""
    modified, age_s = _modified(reply)
    return int(modified) if age_s > reply.latency_s + _CLOCK_SLACK_S else None


def answer_digest(reply: Reply, body_digest: int) -> int:
    return digest(ascii((body_digest, reply.url, reply.charset, page_headers(reply))))


def document_version(reply: Reply) -> str:
    """What tells one version of an unread document from another and, if possible, outlasts a redeployment."""
    size, etag = reply.headers.get("Content-Length") or "", reply.headers.get("ETag") or ""
    # Web servers make a file's ETag of its size and its time, and the time says nothing.
    if size.isdecimal() and (not etag or ":" in etag or {size, f"{int(size):x}"} & set(re.split(r'["-]', etag))):
        return size
    return ascii((size, etag or (reply.headers.get("Last-Modified") if header_date(reply) else None)))


def _modified(reply: Reply) -> tuple[float, float]:
    """Last-Modified as Unix time, and how long before the answer that was by the server's own clock."""
    if (modified := http_time(reply.headers.get("Last-Modified"))) is None:
        return 0.0, 0.0
    return modified, (http_time(reply.headers.get("Date")) or clock.now()) - modified


def _sendable(value: str | None) -> str | None:
    return value if value and value.isascii() and value.isprintable() and len(value) < 500 else None
