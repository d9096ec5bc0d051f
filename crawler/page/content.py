"""Digests of a page's main content that ignore what changes by itself."""

import re
from collections.abc import Iterable
from itertools import pairwise
from urllib.parse import unquote

from xxhash import xxh3_64_intdigest

from crawler.urls.params import ParamFilter

# Raise this when the digests change, so that an upgrade takes new ones without moving every date.
DIGEST_VERSION = 1
MAX_PHRASES = 4_000
_ERROR_PAGE_CHARS = 3_000  # With its spacing.
_ERROR_MESSAGE_CHARS = 800
_LABEL_BYTES = 250

_FRAGMENT = re.compile(r"#.*")
_SELF_CHANGING = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?"
    r"|\b(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]* ago\b"
    r"|\d+ (?:ثانیه|دقیقه|ساعت|روز|هفته|ماه|سال) (?:پیش|قبل)"
    r"|\d[\d,.]*[kKM]? (?:views|بازدید)|(?:بازدید|[Vv]iews|Hits) ?: ?[\d,]+|(?<=©) ?(?:\d{4} ?[-–] ?)?\d{4}"
    r"|(?:ted|red|ded|ilt|ved) in \d[\d.,]* ?m?s[a-z]*"
)
_LATIN_HINTS = [
    re.compile(hint)
    for hint in (rb"go\b(?<= ago)", b"ws(?<=iews)", b"Hits:", "©".encode(), rb"0\.(?<= in 0\.)", rb":\d\d:")
]
_PERSIAN_HINTS = [re.compile(hint.encode()) for hint in ("پیش", "قبل", "بازدید", ":....:")]
_TOKEN_PARAMETER = re.compile(
    r"(?<=[?&])(?:(?:\w*(?:nonce|token|csrf)\w*|ver|_|t|ts|cb|rand\w*|rnd|time(?:stamp)?|cache\w*|sig\w*|expires)=[^&]*"
    r"|v=[\d.]+(?=&|$)|[^&=]*=(?=[A-Za-z]*\d)[A-Za-z0-9]{16,}(?=&|$)|[\d.]{9,}(?=&|$))",
    re.IGNORECASE,
)
_BUILD_HASH = re.compile(r"(?<=[.-])(?=\d*[a-f])[0-9a-f]{8,32}(?=\.\w+$)")
_MEDIA_FILES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg", ".mp4", ".webm")
_WORD = re.compile(r"(?<![A-Za-z0-9])[^\W\d_]++(?!(?<=[A-Za-z])[0-9])")  # No part of a token such as a8f3k.
_SOUNDS_MISSING = re.compile(
    r"not (?:be )?found|n[o']t exist|no such|no longer|n[o']t find|\b404\b|یافت نشد|پیدا نشد|وجود ندارد|غير موجود"
    r"|nicht gefunden|introuvable|no encontrad|não encontrad|не найден|bulunamadı|見つかりません|不存在|未找到"
)
_KNOWN_IDS = ParamFilter()


class Content:
    """A page's title, and the text, media and links of its main content."""

    def __init__(self, title: str, text: str, media: Iterable[str], hrefs: Iterable[str], origin: str) -> None:
        self.words = text.strip()
        self._text = f"{title}\n{self.words}"
        self._media = [_steady_media(url) for url in media]
        links = _FRAGMENT.sub("", "\n".join(filter(None, hrefs)))
        if "?" in links or ";" in links or "/(" in links:
            links = "\n".join(map(_steady_link, links.split("\n")))
        self.sounds_missing = len(self._text) < _ERROR_MESSAGE_CHARS and bool(
            _SOUNDS_MISSING.search(self._text.lower())
        )
        self._look = self._digest_with_media(self._text)
        self.fingerprint = digest(f"{self._look} {links.replace(origin, '')}")

    def _digest_with_media(self, text: str) -> int:
        return digest(_steady_text(text) + " ".join(self._media).encode())

    def gist(self, path: str) -> int:
        """What a reader sees, less the page's own path, which error pages often quote."""
        if not self.words:
            return self.fingerprint
        text = self._text
        if len(text) < _ERROR_PAGE_CHARS and len(path) > 1:
            location = unquote(path.partition("?")[0])
            # Any page may be headed by its own slug, so that counts as a quotation only among an error's words.
            slugs = (location[1:], location.rstrip("/").rpartition("/")[2]) if self.sounds_missing else ()
            for spelling in (path, unquote(path), path.partition("?")[0], location, *slugs):
                text = text.replace(spelling, "") if len(spelling) > 3 or spelling[:1] == "/" else text
        return self._look if len(text) == len(self._text) else self._digest_with_media(text)

    def phrases(self) -> list[int]:
        """Digests of the words, the word pairs within a line, and the media. Numbers and tokens are ignored."""
        found = dict.fromkeys(self._media)
        for line in dict.fromkeys(self._text.lower().split("\n")):
            words = _WORD.findall(line[:100_000])
            found.update(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))
            if len(found) > MAX_PHRASES:
                break
        return [digest(phrase) for phrase in list(found)[:MAX_PHRASES]]


def digest(data: str | bytes) -> int:
    """63 bits, which SQLite stores as an integer."""
    return xxh3_64_intdigest(data.encode() if isinstance(data, str) else data) >> 1


def _steady_text(text: str) -> bytes:
    """Without spacing, clocks, "3 hours ago", counters and the © year. In a paragraph those are prose, and stay."""
    data = text.encode()
    hints = _LATIN_HINTS + _PERSIAN_HINTS if b"\xd8" in data or b"\xdb" in data else _LATIN_HINTS
    # The full expression is slow, so it runs only on the lines where a quick search finds a sign of it.
    places = sorted(match.start() for hint in hints for match in hint.finditer(data))
    pieces: list[bytes] = []
    done = 0
    for place in places:
        if place >= done:
            start, end = data.rfind(b"\n", done, place) + 1 or done, (data.find(b"\n", place) + 1) or len(data)
            line = data[start:end]
            is_label = len(line.strip()) < _LABEL_BYTES
            pieces += data[done:start], _SELF_CHANGING.sub("", line.strip().decode()).encode() if is_label else line
            done = end
    return b"".join([*pieces, data[done:]]).translate(None, b" \t\r\n")


def _steady_link(href: str) -> str:
    """Without the tokens and cache-busters that differ from one load to the next."""
    href = _KNOWN_IDS.clean(href[:2048])
    return _TOKEN_PARAMETER.sub("", href) if "?" in href else href


def _steady_media(url: str) -> str:
    """Without its host, cache-buster and build hash. A script's query may name the file, so it stays."""
    path = url.partition("://")[2].partition("/")[2]
    location = path.partition("?")[0]
    return _BUILD_HASH.sub("", location) if location.lower().endswith(_MEDIA_FILES) else _steady_link(path)
