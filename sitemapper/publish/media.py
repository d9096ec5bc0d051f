"""The images, videos and news of a crawled page, and their addresses that change by themselves."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import parse_qsl

from msgspec.structs import replace

from crawler.page.facts import Clip, Details
from crawler.result import CrawlResult
from crawler.urls.params import ParamFilter, parameters
from crawler.urls.robots import Agent
from crawler.urls.spelling import split_origin
from sitemapper.formats.entry import Entry, News, Video
from sitemapper.formats.write.tidy import video_fault
from sitemapper.notes import Notes
from sitemapper.publish.news import NO_LANGUAGE, NewsDesk, news_rules
from sitemapper.settings import Settings

# A search engine fetches a sitemap's images days after it is written.
LEAST_LIFE = timedelta(days=2)
_STAMP_IN_FOLDER = re.compile(r"\d{8,}(?=[^/]*/)")


class Extensions:
    def __init__(self, result: CrawlResult, settings: Settings, now: datetime, notes: Notes) -> None:
        self._scope, self._robots, self._settings = result.scope, result.robots, settings
        self._now, self._notes, self._desk = now, notes, NewsDesk(news_rules(settings))
        self._sessions = ParamFilter(result.session_params, settings.keep_param)
        self.videos_left_out = 0

    def entry(self, loc: str, details: Details) -> Entry:
        """All that the page offers. `usable` picks from it."""
        settings = self._settings
        return Entry(
            loc,
            images=() if settings.no_images else tuple(map(self._address, details.images)),
            videos=tuple(self._videos(loc, details.clips)) if details.clips and not settings.no_videos else (),
            news=self._news(loc, details) if details.article else None,
        )

    def _address(self, url: str) -> str:
        """Sites put their session IDs on images too. Other parameters may choose the file, so they stay."""
        return self._scope.publicly(self._sessions.clean(url) if url.startswith(self._scope.origin + "/") else url)

    def _videos(self, loc: str, clips: tuple[Clip, ...]) -> Iterator[Video]:
        for clip in clips:
            video = Video(
                thumbnail_loc=self._address(clip.thumbnail),
                title=clip.title,
                description=clip.description,
                content_loc=self._address(clip.media) or None,
                player_loc=self._address(clip.player) or None,
                duration=clip.duration_s,
                publication_date=clip.published,
            )
            if fault := video_fault(video, loc):
                self.videos_left_out += 1
                self._notes.add(f"A video is left out for having {fault}", loc)
            else:
                yield video

    def _news(self, loc: str, details: Details) -> News | None:
        news = self._desk.news(split_origin(loc)[1], details, self._now)
        if news == NO_LANGUAGE:
            self._notes.add("An article cannot go into the news sitemap without <html lang>", loc)
        return news if isinstance(news, News) else None

    def usable(self, entry: Entry) -> Entry:
        """A tidy entry without what Google may not fetch, or could not by the time it tries."""
        if not (entry.images or entry.videos or entry.news):
            return entry
        keep = partial(self._kept, entry.loc)
        videos = (
            replace(
                video,
                content_loc=keep(video.content_loc, Agent.GOOGLEBOT_VIDEO),
                player_loc=keep(video.player_loc, Agent.GOOGLEBOT_VIDEO),
            )
            for video in entry.videos
            if keep(video.thumbnail_loc, Agent.GOOGLEBOT_IMAGE)
        )
        return replace(
            entry,
            images=tuple(url for url in entry.images if keep(url, Agent.GOOGLEBOT_IMAGE)),
            videos=tuple(video for video in videos if video.content_loc or video.player_loc),
            news=entry.news if entry.news and self._robots_allow(entry.loc, Agent.GOOGLEBOT_NEWS) else None,
        )

    def _kept(self, loc: str, url: str | None, agent: Agent) -> str | None:
        if url and (obstacle := self._obstacle(url, agent)):
            self._notes.add(f"An image or video is left out because {obstacle}", loc)
            return None
        return url

    def _obstacle(self, url: str, agent: Agent) -> str | None:
        if not self._robots_allow(url, agent):
            return "robots.txt forbids it to Google"
        return "its signed address expires within two days" if expires_soon(url, self._now) else None

    def _robots_allow(self, url: str, agent: Agent) -> bool:
        """Only the site's own robots.txt is known."""
        origin = self._scope.public_origin
        return not url.startswith(origin + "/") or self._robots.allows(url[len(origin) :], agent)

    def with_published_addresses(self, entry: Entry, published: Entry) -> Entry:
        """For a page that was not edited: an address that has only a new stamp stays as it was, while that works."""

        def steady(old: str | None, new: str, agent: Agent) -> str:
            return old if old and old != new and is_restamped(old, new) and not self._obstacle(old, agent) else new

        images, videos = entry.images, entry.videos
        if images != published.images and len(images) == len(published.images):
            pairs = zip(published.images, images, strict=True)
            kept = tuple(steady(old, new, Agent.GOOGLEBOT_IMAGE) for old, new in pairs)
            images = kept if len(set(kept)) == len(kept) else images
        if videos != published.videos and len(videos) == len(published.videos):
            videos = tuple(
                replace(
                    new,
                    thumbnail_loc=steady(old.thumbnail_loc, new.thumbnail_loc, Agent.GOOGLEBOT_IMAGE),
                    content_loc=new.content_loc and steady(old.content_loc, new.content_loc, Agent.GOOGLEBOT_VIDEO),
                    player_loc=new.player_loc and steady(old.player_loc, new.player_loc, Agent.GOOGLEBOT_VIDEO),
                )
                for old, new in zip(published.videos, videos, strict=True)
            )
        return replace(entry, images=images, videos=videos)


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
