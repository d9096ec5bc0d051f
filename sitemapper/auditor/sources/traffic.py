"""What the logs say of one URL: how often it was asked for, by whom and when, and whether it may be a page."""

import re
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from functools import lru_cache
from urllib.parse import unquote

from crawler.urls.actions import is_action
from crawler.urls.params import parameters
from sitemapper.auditor.sources.log_lines import SERVED, LoggedRequest

MAX_TARGET_CHARS = 8_192  # What servers accept, and room for a listable URL among tracking parameters.

_REPEATED_VISITS = 3
_DOTFILE = re.compile(r"(?:/|%2f)(?:\.|%2e)")
_ASSET_SUFFIXES = (
    "css js mjs map wasm webmanifest png jpg jpeg gif webp avif svg ico bmp tif tiff heic woff woff2 ttf otf eot "
    "mp3 m4a aac wav flac ogg oga opus mp4 m4v m4s webm ogv mov avi mkv flv m3u8 vtt"
)
_ASSETS = frozenset(_ASSET_SUFFIXES.split())
_SEARCH_ENGINE = re.compile(r"googlebot|bingbot|yandexbot|baiduspider|duckduckbot|applebot", re.IGNORECASE)
_CRAWLER = re.compile(r"(?<!cu)bot|crawl|spider|compatible;(?![ +]?MSIE)|headless|https?:|monitor", re.IGNORECASE)
# Most 404s are scanners looking for a way in. Repeating their requests could get the audit banned.
_PLAIN_PATH = re.compile(r"(?>[\w/.,~=&?+-]|%(?:20|[89a-f][0-9a-f]))*+")
_SCANNED = re.compile(r"admin|login|wp-|cgi-bin|xmlrpc|actuator|config|backup|shell|/(?:api|vendor)/|\.\.")
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp)$")
_PAGE_NAME = re.compile(r"(?:/[^/.]*|\.(?:s?html?|pdf))$")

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


class ClientKind(Enum):
    UNKNOWN = auto()  # The log has no user agents.
    PERSON = auto()
    SEARCH_ENGINE = auto()
    OTHER_CRAWLER = auto()


@lru_cache(maxsize=4096)
def client_of(agent: str) -> ClientKind:
    """A browser calls itself Mozilla. So do most crawlers, but they add their own name or address."""
    if not agent:
        return ClientKind.UNKNOWN
    if _SEARCH_ENGINE.search(agent):
        return ClientKind.SEARCH_ENGINE
    is_browser = agent.startswith(("Mozilla/", "Opera/")) and not _CRAWLER.search(agent)
    return ClientKind.PERSON if is_browser else ClientKind.OTHER_CRAWLER


@dataclass(slots=True)
class Traffic:
    served: int = 0
    not_found: int = 0
    visits: int = 0  # By people, served or not.
    crawler_hits: int = 0
    last_day: date | None = None
    was_a_page: bool = False  # A link led to it, a search engine knows it, or the site answered 410 Gone.
    is_known_to_search: bool = False

    @property
    def requests(self) -> int:
        return self.served + self.not_found

    def add(self, request: LoggedRequest, count: int) -> None:
        client = client_of(request.agent)
        if request.status in SERVED:
            self.served += count
        else:
            self.not_found += count
            self.was_a_page |= request.has_referrer or client is ClientKind.SEARCH_ENGINE or request.status == "410"
        self.is_known_to_search |= client is ClientKind.SEARCH_ENGINE
        if client is ClientKind.PERSON:
            self.visits += count
        elif client is not ClientKind.UNKNOWN:
            self.crawler_hits += count
        if request.day and (not self.last_day or request.day > self.last_day):
            self.last_day = request.day

    def is_worth_asking(self, path: str) -> bool:
        """Whether the audit should request it. One that only ever got 404 needs a sign that it was a page."""
        if self.served:
            return True
        if is_scanner_path(path):
            return False
        location = path.partition("?")[0].lower()
        if _PAGE_NAME.search(location):
            return self.was_a_page or self.visits >= _REPEATED_VISITS
        return self.was_a_page and bool(_SCRIPT.search(location))

    def is_safe_to_repeat(self, path: str) -> bool:
        """Not if the request may do something, or be one visitor's own. What a search engine knows is public."""
        if is_action(path):
            return False
        if self.is_known_to_search:
            return True
        is_job = self.crawler_hits and not self.visits and _SCRIPT.search(path.partition("?")[0].lower())  # /cron.php
        return not (is_job or is_personal(path))


def is_scanner_path(path: str) -> bool:
    return not _PLAIN_PATH.fullmatch(path.lower()) or bool(_SCANNED.search(path.lower()))


def may_be_a_page(target: str, status: str) -> bool:
    location = target.partition("?")[0].lower()
    suffix = location.rpartition(".")[2]
    if suffix in _ASSETS or (status == "206" and suffix != "pdf"):  # Viewers fetch a PDF in ranges.
        return False
    return location.startswith("/") and len(target) <= MAX_TARGET_CHARS and not _DOTFILE.search(location)


def is_personal(path: str) -> bool:
    """Whether a path, with its query, may be one visitor's own: it holds a mail address or a token."""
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
