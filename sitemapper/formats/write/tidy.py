"""Make any entry safe to write: mend what can be mended, drop the parts that cannot, refuse a bad core."""

import re
from collections.abc import Iterator
from datetime import MAXYEAR, MINYEAR, date, datetime
from functools import lru_cache
from typing import TypeVar

from crawler.errors import InputError
from crawler.urls.spelling import escape, resolve
from sitemapper.formats.entry import (
    CHANGEFREQS,
    MAX_DURATION_S,
    MAX_IMAGES_PER_URL,
    MAX_LOC_CHARS,
    MAX_TEXT_CHARS,
    MAX_VIDEO_TITLE_CHARS,
    MIN_LOC_CHARS,
    Entry,
    News,
    Video,
)
from sitemapper.formats.languages import hreflang, news_language
from sitemapper.notes import Notes

_When = TypeVar("_When", bound=date)

_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")  # Less white space.
# Most URLs are like this, and matching costs a fifth of resolving. Dot segments need the real thing.
_PLAIN_URL = re.compile(r"(https?://[^/]++/)(?!\.)(?>[A-Za-z0-9._~-]++|/(?!\.))*+")
_SOUND_ORIGIN = re.compile(r"https?://(?:[a-z0-9._~-]+|\[[0-9a-f:]+\])(?::[0-9]+)?/")


def tidy(entry: Entry) -> Entry:
    """`entry` as it may be written. Its other URLs may be relative to `loc`.

    Raises InputError for a bad `loc`, `changefreq` or `priority`, and for a time without a zone.
    """
    loc = _url(entry.loc)
    if not loc:
        raise InputError(f"{_shown(entry.loc)} is not an absolute http(s) URL. Write it as https://example.com/page.")
    if not MIN_LOC_CHARS <= len(loc) <= MAX_LOC_CHARS:
        raise InputError(
            f"{_shown(entry.loc)} has {len(loc):,} characters once escaped, and a sitemap takes {MIN_LOC_CHARS} to "
            f"{MAX_LOC_CHARS:,}. Leave it out, or list another address of the page."
        )
    return Entry(
        loc,
        entry.lastmod and _zoned(entry.lastmod),
        _changefreq(entry.changefreq) if entry.changefreq else None,
        None if entry.priority is None else _priority(entry.priority),
        _images(entry.images, loc) if entry.images else (),
        _videos(entry.videos, loc) if entry.videos else (),
        entry.news and _news(entry.news),
        _alternates(entry.alternates, loc) if entry.alternates else (),
        (plain_text(entry.title) or None) if entry.title else None,
    )


def tidy_noting_cuts(entry: Entry, notes: Notes) -> Entry:
    """`tidy`, for an entry that it has not seen before: what a limit cuts off goes into `notes`."""
    tidied = tidy(entry)
    if entry.images or entry.videos or entry.alternates:
        for cut in _cuts(entry):
            notes.add(cut, tidied.loc)
    return tidied


def _cuts(entry: Entry) -> Iterator[str]:
    if len(set(entry.images)) > MAX_IMAGES_PER_URL:
        yield f"Images past the limit of {MAX_IMAGES_PER_URL:,} a page are left out"
    links = (*entry.images, *(url for _, url in entry.alternates))
    if any(len(link if link.isascii() else escape(link)) > MAX_LOC_CHARS for link in links):
        yield f"An image or language version is left out, since its address is over {MAX_LOC_CHARS:,} characters"
    if any(len(video.title) > MAX_VIDEO_TITLE_CHARS for video in entry.videos):
        yield f"A video's title is cut to the limit of {MAX_VIDEO_TITLE_CHARS} characters"
    if any(len(video.description) > MAX_TEXT_CHARS for video in entry.videos):
        yield f"A video's description is cut to the limit of {MAX_TEXT_CHARS:,} characters"


def video_fault(video: Video, page_loc: str) -> str | None:
    """Why `tidy` leaves this video out, in a few words; None if it does not."""
    return _fault(_mended(video, _url(page_loc) or page_loc))


def plain_text(text: str, max_chars: int = MAX_TEXT_CHARS) -> str:
    """`text` on one line, without what XML forbids, cut to `max_chars`."""
    text = " ".join(_ILLEGAL_IN_XML.sub("", text).split())
    return text if len(text) <= max_chars else text[: max_chars - 1].rstrip() + "…"


def _url(href: str, base: str | None = None) -> str | None:
    if (plain := _PLAIN_URL.fullmatch(href)) and _is_tidy_root(plain[1]):
        return href
    url = resolve(href, base)
    return escape(url) if url and _SOUND_ORIGIN.match(url) else None


@lru_cache(maxsize=64)
def _is_tidy_root(root: str) -> bool:
    return resolve(root) == root and bool(_SOUND_ORIGIN.fullmatch(root))


def _linked(href: str | None, loc: str) -> str | None:
    url = _url(href, loc) if href and not href.isspace() else None
    return url if url and len(url) <= MAX_LOC_CHARS else None


def _shown(value: str) -> str:
    return repr(re.sub(r"(?<=//)[^/]*@", "", value[:200]))  # Without a password.


def _zoned(when: _When) -> _When:
    if not isinstance(when, datetime):
        return when
    if when.utcoffset() is None:
        raise InputError(f"The time {when.isoformat()} has no zone. Add one, such as Z or +01:00, or give the day.")
    if when.year in (MINYEAR, MAXYEAR):  # Moving it to another zone could leave the calendar.
        raise InputError(f"The time {when.isoformat()} is a placeholder. Give the real one, or none.")
    return when


def _changefreq(word: str) -> str:
    if (changefreq := word.strip().lower()) not in CHANGEFREQS:
        raise InputError(f"changefreq {_shown(word)} is not known. Use one of: {', '.join(CHANGEFREQS)}.")
    return changefreq


def _priority(priority: float) -> float:
    if not 0 <= priority <= 1:
        raise InputError(f"priority {priority} is out of range. Use a number from 0.0 to 1.0.")
    return abs(priority)  # Not -0.0.


def _images(hrefs: tuple[str, ...], loc: str) -> tuple[str, ...]:
    images: dict[str, None] = {}
    for href in hrefs:
        if url := _linked(href, loc):
            images[url] = None
            if len(images) == MAX_IMAGES_PER_URL:
                break
    return tuple(images)


def _alternates(pairs: tuple[tuple[str, str], ...], loc: str) -> tuple[tuple[str, str], ...]:
    by_code: dict[str, tuple[str, str]] = {}
    for spelling, href in pairs:
        if (code := hreflang(spelling)) and (url := _linked(href, loc)):
            by_code.setdefault(code.lower(), (code, url))
    return tuple(by_code.values())


def _videos(videos: tuple[Video, ...], loc: str) -> tuple[Video, ...]:
    mended = (_mended(video, loc) for video in videos)
    return tuple(dict.fromkeys(video for video in mended if not _fault(video)))


def _mended(video: Video, loc: str) -> Video:
    content, player = _linked(video.content_loc, loc), _linked(video.player_loc, loc)
    return Video(
        thumbnail_loc=_linked(video.thumbnail_loc, loc) or "",
        title=plain_text(video.title, MAX_VIDEO_TITLE_CHARS),
        description=plain_text(video.description),
        content_loc=None if content == loc else content,
        player_loc=None if player == loc else player,
        duration=int(video.duration) if video.duration and 1 <= video.duration <= MAX_DURATION_S else None,
        publication_date=video.publication_date and _zoned(video.publication_date),
    )


def _fault(video: Video) -> str | None:
    required = {
        "no thumbnail": video.thumbnail_loc,
        "no title": video.title,
        "no description": video.description,
        "no media file or player": video.content_loc or video.player_loc,
    }
    return next((fault for fault, value in required.items() if not value), None)


def _news(news: News) -> News | None:
    name, language, title = plain_text(news.name), news_language(news.language), plain_text(news.title)
    published = _zoned(news.publication_date)
    if not (name and language and title):
        return None
    return News(name=name, language=language, publication_date=published, title=title)
