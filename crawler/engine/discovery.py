"""Finding where a site really is, and its habits, before the crawl begins."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from msgspec.structs import replace

from crawler.engine import probes
from crawler.engine.pool import ParserPool
from crawler.engine.sessions import strip_session_ids
from crawler.engine.site import Site, may_request
from crawler.engine.strangers import become_stranger
from crawler.errors import InputError, SiteError
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.first_contact import find_start_url, read_robots
from crawler.fetch.reply import Reply
from crawler.page.facts import MAX_SAMPLE_PAGE_BYTES
from crawler.reasons import MAX_REDIRECTS, Reason, remedy
from crawler.render.renderer import open_renderer
from crawler.settings import CrawlSettings
from crawler.store.database import Database
from crawler.store.judging import WHOLE_SITE, Judging, Probe
from crawler.store.versions import Versions
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope, folder_of, related, twins, typed_url
from crawler.urls.spelling import identity, readable, split_origin

TIME_TO_BEGIN_S = 5.0


@asynccontextmanager
async def open_site(settings: CrawlSettings, db: Database, *, with_anchor_texts: bool = False) -> AsyncIterator[Site]:
    """What the last crawl learned stands in for any probe that fails."""
    public_origin = _public_origin(settings)
    async with AsyncExitStack() as stack:
        stack.push_async_callback((fetcher := Fetcher(settings)).close)
        stack.push_async_callback((parsers := ParserPool(settings.workers)).close)
        try:
            async with asyncio.timeout(settings.max_time and settings.max_time + TIME_TO_BEGIN_S):
                scope, robots, url, reply = await _locate(settings, fetcher, public_origin)
                site = Site(settings, fetcher, parsers, scope, robots, url, reply, with_anchor_texts)
                if settings.needs_browser:
                    site.render = await stack.enter_async_context(
                        open_renderer(settings, fetcher, scope.origin, robots)
                    )
                await _learn_habits(site, db)
        except TimeoutError:
            raise SiteError("The site is too slow for the crawl to begin within --max-time. Raise it.") from None
        yield site


async def _learn_habits(site: Site, db: Database) -> None:
    url, site.start_reply = site.start_reply.url, await site.rendered(site.start_reply)
    if site.start_reply.reason not in (None, Reason.REDIRECT):
        raise SiteError(f"Cannot render {readable(url)}: {site.start_reply.trouble()}")
    if site.settings.has_credentials:
        await become_stranger(site)
    stored = Versions(db).sample_page()
    site.sample_page = site.start_reply.body[:MAX_SAMPLE_PAGE_BYTES] if stored is None else stored
    site.set_up()
    await strip_session_ids(site, db)
    site.missing_page = await probes.missing_page(site) or Judging(db).probe(WHOLE_SITE) or Probe()


async def _locate(settings: CrawlSettings, fetcher: Fetcher, public: str | None) -> tuple[Scope, Robots, str, Reply]:
    """Follows the start URL to where it ends, reading the robots.txt of each origin on the way.

    The text that it returns is the URL, on the final origin, that led to the start page.
    """
    typed, url = readable(settings.start_url), await find_start_url(settings, fetcher)
    typed_origin, typed_path = split_origin(url)
    for _ in range(MAX_REDIRECTS):
        origin, path = split_origin(url)
        robots = await read_robots(settings, fetcher, origin)
        if not robots.allows(path):
            rule = robots.rule_against(path)
            raise SiteError(f"robots.txt forbids crawling {readable(url)} ({rule}). {remedy(Reason.ROBOTS)}")
        reply = await fetcher.follow(url, partial(may_request, origin=origin, robots=robots))
        if reply.location is None:
            break
        url = _on_the_copy(reply.location, origin + path, public)
        if not related(typed_origin, split_origin(url)[0]):
            raise SiteError(
                f"{typed} redirects to {readable(url)}, which is another site, so nothing was crawled. "
                "To map that site, start from there; if it is a login page, give --cookie or --header."
            )
    else:
        reply = Reply(url, reason=Reason.REDIRECT_LOOP)
    if not reply.is_page:
        raise SiteError(f"Cannot crawl {readable(reply.url)}: {reply.trouble()}")
    scope = Scope(origin, public or origin, strip_params=settings.strip_param, keep_params=settings.keep_param)
    start_path = scope.params.clean(split_origin(reply.url)[1])
    folder = _folder(typed_path, start_path)
    scope = replace(scope, folder=folder, has_bare_front=start_path + "/" == folder)
    if not scope.contains(start_path):
        raise SiteError(
            f"{typed} redirects to {readable(reply.url)}, outside the folder {readable(folder)}, "
            "so nothing was crawled. Start from there, or from the site's root."
        )
    return scope, robots, url, reply


def _on_the_copy(target: str, source: str, public_origin: str | None) -> str:
    """A local copy often redirects by its public address."""
    (origin, path), (local_origin, source_path) = split_origin(target), split_origin(source)
    is_public = public_origin and origin in twins(public_origin) - twins(local_origin)
    return local_origin + path if is_public and path != source_path else target


def _folder(typed_path: str, final_path: str) -> str:
    """The folder that was typed. `/docs` is one if the site says so by redirecting into it."""
    as_folder = typed_path.partition("?")[0] + "/"
    is_folder = not as_folder.endswith("//") and identity(final_path).startswith(identity(as_folder))
    return as_folder if is_folder else folder_of(typed_path)


def _public_origin(settings: CrawlSettings) -> str | None:
    start_path = split_origin(settings.start_url)[1]
    if not settings.public_url:
        return None
    origin, path = split_origin(typed_url(settings.public_url, "--public-url"))
    if path != "/" and not (start_path + "/").startswith(path):
        raise InputError(
            f"--public-url replaces only the host, so it cannot add the folder {readable(path)}. "
            f"Serve the copy under that folder, start from there, and give --public-url {origin}."
        )
    return origin
