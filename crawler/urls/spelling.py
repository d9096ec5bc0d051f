"""The spellings of one URL: as a browser requests it, as a sitemap lists it, as people read it, and its identity."""

import re
from urllib.parse import quote, unquote

from ada_url import idna, join_url, normalize_url

_UNRESERVED = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")
_FORBIDDEN_IN_LOC = re.compile(r"[^A-Za-z0-9\-._~:/?@!$&'()+,;=%]+|%(?![0-9A-Fa-f]{2})")
_HAS_OTHER_SPELLINGS = re.compile(r"[^A-Za-z0-9\-._~:/?@!$'(),;=]")
ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_NON_ASCII_ESCAPES = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian spelling.
_PERSIAN_TYPINGS = str.maketrans("يىك۰۱۲۳۴۵۶۷۸۹٠١٢٣٤٥٦٧٨٩", "ییک01234567890123456789", _JOINERS)


def resolve(href: str, base: str | None = None) -> str | None:
    """The http(s) URL that a browser would request for `href`, without fragment or credentials; else None."""
    try:
        url: str = join_url(base, href) if base else normalize_url(href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        origin, path = split_origin(url)
        scheme, _, authority = origin.partition("://")
        url = f"{scheme}://{authority.rpartition('@')[2]}{path}"
    return url


def split_origin(url: str) -> tuple[str, str]:
    """A resolved URL as its origin and its path. Here and everywhere, a path includes its query."""
    slash = url.index("/", 8)
    return url[:slash], url[slash:]


def escape(url: str) -> str:
    """A resolved URL, or a path, in RFC 3986 characters only. Escapes that are there keep their case."""
    if not _FORBIDDEN_IN_LOC.search(url):
        return url
    origin, path = ("", url) if url.startswith("/") else split_origin(url)  # An IPv6 host keeps its brackets.
    return origin + _FORBIDDEN_IN_LOC.sub(lambda match: quote(match[0], safe=""), path)


def identity(path: str) -> str:
    """The same text for all spellings of a path that differ only in escapes or in the order of parameters."""
    if not _HAS_OTHER_SPELLINGS.search(path):
        return path
    location, mark, query = ESCAPE.sub(_plainest, escape(path)).partition("?")
    # The sort is stable, since `a=1&a=2` and `a=2&a=1` may be different lists.
    pairs = sorted(query.replace("+", "%20").split("&"), key=lambda pair: pair.partition("=")[0])
    return location + mark + "&".join(pairs)


def folded(key: str) -> str:
    """The same text for the ways of typing a Persian address. The site may still have a page at each."""
    return escape(_NON_ASCII_ESCAPES.sub(_folded, key)) if "%" in key else key


def _folded(match: re.Match[str]) -> str:
    return unquote(match[0]).translate(_PERSIAN_TYPINGS)


def _plainest(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if character in _UNRESERVED else match[0].upper()


def readable(url: str) -> str:
    """A URL for people: letters of any script are decoded, but nothing that could steer a terminal; no password."""
    if "xn--" in url and (resolved := resolve(url)):
        host = split_origin(resolved)[0].partition("://")[2].partition(":")[0]
        url = url.replace(host, idna.decode(host), 1)
    return printable(_NON_ASCII_ESCAPES.sub(_decoded, _CREDENTIALS.sub("", url)))


def _decoded(match: re.Match[str]) -> str:
    text = unquote(match[0])
    return text if "\ufffd" not in text and printable(text) == text else match[0]


def printable(text: str) -> str:
    """`text` with control and direction characters written as escapes, so that it stays text on a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)
