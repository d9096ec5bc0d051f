"""Recent changes as RSS 2.0, Atom 1.0 or Media RSS."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime
from email.utils import format_datetime
from itertools import chain, islice

from crawler.page.dates import as_moment
from crawler.urls.spelling import readable
from sitemapper.formats.entry import ATOM_NS, MEDIA_NS, Entry, Video
from sitemapper.formats.write.tidy import plain_text
from sitemapper.formats.write.xml import DECLARATION, element, escaped

log = logging.getLogger(__name__)


def feed(
    kind: str,
    entries: Iterable[Entry],
    *,
    site_url: str,
    feed_url: str,
    title: str,
    fallback_date: datetime,
    max_urls: int,
    max_bytes: int,
) -> bytes:
    """A feed of tidied `entries`, which come most recently changed first, as far as the limits allow.

    Atom needs a date for each entry, so it holds only the dated ones; Media RSS holds only those with videos.
    The feed bears the date of its first entry, or else `fallback_date`.
    """
    fitting = (entry for entry in entries if (kind != "atom" or entry.lastmod) and (kind != "mrss" or entry.videos))
    first = list(islice(fitting, 1))
    updated = as_moment(first[0].lastmod) if first and first[0].lastmod else fallback_date
    title = plain_text(title) or site_url
    head, tail = (_atom_frame if kind == "atom" else _rss_frame)(site_url, feed_url, title, updated)
    parts = [(DECLARATION + head).encode()]
    room = max_bytes - len(parts[0]) - len(tail)
    for entry in chain(first, fitting):
        item = (_atom_entry(entry) if kind == "atom" else _rss_item(entry, with_videos=kind == "mrss")).encode()
        room -= len(item)
        if room < 0 or len(parts) > max_urls:
            if kind == "mrss":  # The others are meant to hold only the latest changes.
                log.warning(
                    "%s is at the limit for one file, and holds only the latest %s pages.",
                    feed_url,
                    f"{len(parts) - 1:,}",
                )
            break
        parts.append(item)
    return b"".join([*parts, tail.encode()])


def _rss_frame(site_url: str, feed_url: str, title: str, updated: datetime) -> tuple[str, str]:
    head = (
        f'<rss version="2.0" xmlns:atom="{ATOM_NS}" xmlns:media="{MEDIA_NS}">\n<channel>'
        f"{element('title', title)}{element('link', site_url)}<description>Recently changed pages</description>"
        f'<atom:link rel="self" type="application/rss+xml" href="{escaped(feed_url)}"/>'
        f"{element('lastBuildDate', _rfc822(updated))}\n"
    )
    return head, "</channel>\n</rss>\n"


def _atom_frame(site_url: str, feed_url: str, title: str, updated: datetime) -> tuple[str, str]:
    head = (
        f'<feed xmlns="{ATOM_NS}">\n{element("id", feed_url)}{element("title", title)}{element("updated", updated)}'
        f"<author>{element('name', title)}</author>"
        f'<link href="{escaped(site_url)}"/><link rel="self" href="{escaped(feed_url)}"/>\n'
    )
    return head, "</feed>\n"


def _rss_item(entry: Entry, *, with_videos: bool) -> str:
    published = element("pubDate", entry.lastmod and _rfc822(as_moment(entry.lastmod)))
    videos = "".join(map(_media_content, entry.videos)) if with_videos else ""
    return f"<item>{_title(entry)}{element('link', entry.loc)}{element('guid', entry.loc)}{published}{videos}</item>\n"


def _atom_entry(entry: Entry) -> str:
    updated = element("updated", entry.lastmod and as_moment(entry.lastmod))
    return f'<entry>{element("id", entry.loc)}{_title(entry)}<link href="{escaped(entry.loc)}"/>{updated}</entry>\n'


def _media_content(video: Video) -> str:
    url = f' url="{escaped(video.content_loc)}"' if video.content_loc else ""
    duration = f' duration="{video.duration}"' if video.duration else ""
    player = f'<media:player url="{escaped(video.player_loc)}"/>' if video.player_loc else ""
    return (
        f'<media:content medium="video"{url}{duration}>{player}'
        f'<media:title type="plain">{escaped(video.title)}</media:title>'
        f'<media:description type="plain">{escaped(video.description)}</media:description>'
        f'<media:thumbnail url="{escaped(video.thumbnail_loc)}"/></media:content>'
    )


def _title(entry: Entry) -> str:
    return element("title", entry.title or readable(entry.loc))


def _rfc822(when: datetime) -> str:
    return format_datetime(when.astimezone(UTC), usegmt=True)
