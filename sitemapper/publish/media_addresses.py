"""Addresses of images and videos that change by themselves: signed ones, and those stamped with a deployment."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl

from crawler.urls.params import parameters

# A search engine fetches a sitemap's images days after it is written.
LEAST_LIFE = timedelta(days=2)
_STAMP_IN_FOLDER = re.compile(r"\d{8,}(?=[^/]*/)")


def expires_soon(url: str, now: datetime) -> bool:
    if "?" not in url:
        return False
    try:
        expiry = _expiry({name.lower(): value for name, value in parse_qsl(url.partition("?")[2])}, now)
    except (ValueError, OverflowError):
        return False
    return expiry is not None and expiry < now + LEAST_LIFE


def _expiry(query: dict[str, str], now: datetime) -> datetime | None:
    for prefix in ("x-amz-", "x-goog-"):  # S3 and Google Cloud Storage: a lifetime from the time of signing.
        if lifetime := query.get(prefix + "expires"):
            signed = query.get(prefix + "date")
            return (_moment(signed) if signed else now) + timedelta(seconds=int(lifetime))
    if "se" in query and "sig" in query:  # Azure.
        return _moment(query["se"])
    for name in ("expires", "exp"):  # CloudFront, nginx, Laravel and many CDNs: Unix time, beside a signature.
        if len(query) > 1 and re.fullmatch(r"\d{10}", query.get(name, "")):
            return datetime.fromtimestamp(int(query[name]), UTC)
    return None


def _moment(text: str) -> datetime:
    when = datetime.fromisoformat(text)
    return when if when.tzinfo else when.replace(tzinfo=UTC)


def is_restamped(old: str, new: str) -> bool:
    """Whether they differ only in the values of parameters, or in a long number in a folder's name.

    On a page that was not edited, that is the same file. A file name with a hash in it is no stamp, since the
    old name is gone after a deployment.
    """
    return _unstamped(old) == _unstamped(new)


def _unstamped(url: str) -> tuple[str, set[str]]:
    return _STAMP_IN_FOLDER.sub("", url.partition("?")[0]), {name for name, _ in parameters(url)}
