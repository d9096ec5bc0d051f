"""The requests that come before any page: which scheme a site speaks, and what its robots.txt says."""

import io
import logging
import os
from functools import partial

from crawler.errors import SiteError
from crawler.fetch.fetcher import Fetcher, with_retries
from crawler.reasons import WORTH_RETRYING
from crawler.settings import CrawlSettings
from crawler.urls.robots import MAX_ROBOTS_BYTES, Robots
from crawler.urls.scope import twins
from crawler.urls.spelling import readable, resolve, split_origin

log = logging.getLogger(__name__)


async def find_start_url(settings: CrawlSettings, fetcher: Fetcher) -> str:
    """A bare host means https, or http if nothing speaks TLS there and no secret would go out in the clear."""
    url = settings.start_url
    if "://" in settings.url or settings.folder or settings.has_credentials:
        return url
    ask = partial(fetcher.probe, split_origin(url)[0] + "/robots.txt")
    reply = await ask()
    if not reply.status and settings.retries:  # One dropped handshake does not show that there is no https.
        reply = await with_retries(ask, settings.retries - 1)
    if reply.status or "certificate" in (reply.detail or ""):
        return url
    return resolve("http://" + settings.url.strip()) or url


def check_stays_https(published_origin: str, origin: str, settings: CrawlSettings) -> None:
    """A broken certificate or proxy must not move every URL to http. Only the user can, by writing `http://`."""
    is_downgrade = published_origin.startswith("https:") and origin.startswith("http:")
    is_meant = (settings.public_url or settings.url).strip().lower().startswith("http://")
    if is_downgrade and origin in twins(published_origin) and not is_meant:
        raise SiteError(
            f"The sitemap lists {readable(published_origin)}, but https now fails or redirects to http, so nothing was "
            f"changed. Mend the site's https or, if it has moved for good, start from {readable(origin)}/."
        )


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
    if reply.is_cut_short:
        log.warning("robots.txt is over 500 KiB. The rules after that are ignored, by Google too, so shorten it.")
    robots = Robots(text.rpartition("\n")[0] if reply.is_cut_short else text)
    fetcher.obey_crawl_delay(robots.crawl_delay_s)
    return robots


def _folder_hint(settings: CrawlSettings) -> str:
    is_folder_too = os.path.isdir(settings.url)  # noqa: PTH112 (Path.is_dir raises for a name that is too long.)
    return f" To map the folder of that name, write ./{settings.url} and give --public-url." if is_folder_too else ""
