"""The requests that come before any page: which scheme a site speaks, and what its robots.txt says."""

import io
import os

from crawler.errors import SiteError
from crawler.fetch.fetcher import Fetcher
from crawler.reasons import WORTH_RETRYING
from crawler.settings import CrawlSettings
from crawler.urls.robots import MAX_ROBOTS_BYTES, Robots
from crawler.urls.spelling import readable, resolve, split_origin


async def find_start_url(settings: CrawlSettings, fetcher: Fetcher) -> str:
    """A bare host means https, or http if nothing speaks TLS there and no secret would go out in the clear."""
    url = settings.start_url
    if "://" in settings.url or settings.folder or fetcher.access.site_headers:
        return url
    reply = await fetcher.probe(split_origin(url)[0] + "/robots.txt")
    if reply.status or "certificate" in (reply.detail or ""):
        return url
    return resolve("http://" + settings.url.strip()) or url


async def read_robots(settings: CrawlSettings, fetcher: Fetcher, origin: str) -> Robots:
    """The origin's rules. From now on the fetcher keeps to their Crawl-delay."""
    if settings.ignore_robots:
        return Robots()
    body = io.BytesIO()
    reply = await fetcher.file(origin + "/robots.txt", body, MAX_ROBOTS_BYTES)
    if reply.reason in WORTH_RETRYING:
        if reply.status is None:
            trouble = reply.trouble() + _folder_hint(settings)
            raise SiteError(f"Cannot reach {readable(origin)} (asking for robots.txt): {trouble}")
        # RFC 9309 §2.3.1.4: the site may have rules that we failed to read, so we stay out.
        raise SiteError(
            f"{readable(origin)}/robots.txt answers {reply.status}, so we cannot know what may be crawled. "
            "Try again when the site is up or, for a site of your own, add --ignore-robots."
        )
    text = body.getvalue().decode(errors="replace")
    robots = Robots(text.rpartition("\n")[0] if reply.is_cut_short else text)
    fetcher.obey_crawl_delay(robots.crawl_delay_s)
    return robots


def _folder_hint(settings: CrawlSettings) -> str:
    is_folder_too = os.path.isdir(settings.url)  # noqa: PTH112 (Path.is_dir raises for a name that is too long.)
    return f" To map the folder of that name, write ./{settings.url} and give --public-url." if is_folder_too else ""
