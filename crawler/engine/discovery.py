"""Finding where a site really is, and its habits, before the crawl begins."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

import msgspec

from crawler.engine import probes
from crawler.engine.pool import ParserPool
from crawler.engine.site import Site, SiteProfile, Tools, may_request
from crawler.engine.strangers import is_gate, turned_away
from crawler.errors import InputError, SiteError
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.first_contact import find_start_url, read_robots
from crawler.fetch.reply import Reply
from crawler.page.facts import MAX_SAMPLE_PAGE_BYTES
from crawler.reasons import MAX_REDIRECTS, WORTH_RETRYING, Reason, remedy
from crawler.render.renderer import open_renderer
from crawler.settings import CrawlSettings
from crawler.store.judging import Probe
from crawler.store.record import CrawlRecord
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope, folder_of, related, twins, typed_url
from crawler.urls.spelling import identity, readable, split_origin

log = logging.getLogger(__name__)

TIME_TO_BEGIN_S = 5.0
_MAX_MEMBERS_LINKS = 20


@asynccontextmanager
async def open_site(
    settings: CrawlSettings,
    last: CrawlRecord | None,
    sample_page: bytes | None,
    last_missing_page: Probe | None,
    *,
    with_anchor_texts: bool,
) -> AsyncIterator[Site]:
    """What the last crawl learned stands in for any probe that fails."""
    public_origin = _public_origin(settings)
    async with AsyncExitStack() as stack:
        stack.push_async_callback((fetcher := Fetcher(settings)).close)
        stack.push_async_callback((parsers := ParserPool(settings.workers)).close)
        async with _in_time(settings):
            profile = await _locate(settings, fetcher, public_origin)
            renderer = await open_renderer(settings, fetcher, profile.scope.origin, profile.robots)
            stack.push_async_callback(renderer.close)
            site = partial(Site, settings, tools=Tools(fetcher, renderer, parsers), with_anchor_texts=with_anchor_texts)
            profile = await _with_start_page(site(profile))
            if settings.has_credentials and (public := await _as_stranger(site(profile))):
                profile = public
            sample_page = profile.start_reply.body[:MAX_SAMPLE_PAGE_BYTES] if sample_page is None else sample_page
            profile = await _without_session_ids(site(replace(profile, sample_page=sample_page)), last)
            missing = await probes.missing_page(site(profile)) or last_missing_page or Probe()
        yield site(replace(profile, missing_page=missing))


@asynccontextmanager
async def _in_time(settings: CrawlSettings) -> AsyncIterator[None]:
    """The steps before a crawl can wait on the site too, and --max-time must hold for them."""
    try:
        async with asyncio.timeout(settings.max_time and settings.max_time + TIME_TO_BEGIN_S):
            yield
    except TimeoutError:
        raise SiteError("The site is too slow for the crawl to begin within --max-time. Raise it.") from None


async def _with_start_page(site: Site) -> SiteProfile:
    reply = await site.rendered(site.profile.start_reply)
    if reply.reason not in (None, Reason.REDIRECT):
        raise SiteError(f"Cannot render {readable(site.profile.start_reply.url)}: {reply.trouble()}")
    return replace(site.profile, start_reply=reply)


async def _as_stranger(site: Site) -> SiteProfile | None:
    """If a stranger gets the start page too, the crawl goes on as one. None if the whole site is behind a gate."""
    profile, scope, access = site.profile, site.scope, site.fetcher.access
    reply = await site.fetcher.follow(profile.asked_for, site.may_request, is_anonymous=True)
    if reply.reason in WORTH_RETRYING and reply.status != 503:  # "Under maintenance" is a usual gate.
        raise SiteError(
            f"Cannot tell which pages are public, since {readable(reply.url)} fails without credentials: "
            + reply.trouble()
        )
    path = scope.params.clean(split_origin(reply.url)[1])
    starts = {each.partition("?")[0] for each in (profile.start_path, split_origin(profile.asked_for)[1])}
    if not reply.is_page or path.partition("?")[0] not in starts:
        return None
    members_links = await _links(site, profile.start_reply) - starts
    access.is_stranger = True
    reply = await site.rendered(reply)
    if not reply.is_page or is_gate(reply, links := await _links(site, reply) - starts, members_links):
        access.is_stranger = False
        return None
    log.info("The site is public, so it is crawled as a visitor sees it. --always-list adds pages for members.")
    return replace(
        profile, start_path=path, start_reply=reply, members_links=await _closed(site, members_links - links)
    )


async def _closed(site: Site, members_links: frozenset[str]) -> frozenset[str]:
    """Those that --always-list names, and the first few that turn a stranger away, to be reported as such.

    The others stay unlinked even if they answer, since the address itself may be private, as a share link is.
    """
    allowed = sorted(path for path in members_links if not site.rules.objection(path))
    named = frozenset(filter(site.rules.always_list.match, allowed))
    others = [path for path in allowed if path not in named][:_MAX_MEMBERS_LINKS]
    replies = await asyncio.gather(*map(site.get, others))
    return named.union(path for path, reply in zip(others, replies, strict=True) if turned_away(reply))


async def _links(site: Site, reply: Reply) -> frozenset[str]:
    parsed = await site.parse(reply)
    return frozenset(() if isinstance(parsed, str) else parsed.links)


async def _without_session_ids(site: Site, last: CrawlRecord | None) -> SiteProfile:
    """Asks the start page, and the pages where the last crawl met one."""
    pages = [path for path in last.session_pages if not site.rules.objection(path)] if last else []
    found = {None: await probes.session_parameters(site)} | {
        path: await probes.session_parameters_at(site, path) for path in pages
    }
    profile = site.profile
    for path, names in found.items():
        if known := last.session_params if last and names is None else names:
            profile = profile.without_params(known, found_at=[path] if path else [])
    return replace(profile, members_links=frozenset(map(profile.scope.params.clean, profile.members_links)))


async def _locate(settings: CrawlSettings, fetcher: Fetcher, public_origin: str | None) -> SiteProfile:
    """Follows the start URL to where it ends, reading the robots.txt of each origin on the way."""
    typed, url = readable(settings.start_url), await find_start_url(settings, fetcher)
    typed_origin, typed_path = split_origin(url)
    for _ in range(MAX_REDIRECTS):
        origin, path = split_origin(url)
        robots = await read_robots(settings, fetcher, origin)
        _check_allowed(url, robots)
        reply = await fetcher.follow(url, partial(may_request, origin=origin, robots=robots))
        if reply.location is None:
            break
        url = _on_the_copy(reply.location, origin + path, public_origin)
        if not related(typed_origin, split_origin(url)[0]):
            raise SiteError(
                f"{typed} redirects to {readable(url)}, which is another site, so nothing was crawled. "
                "To map that site, start from there; if it is a login page, give --cookie or --header."
            )
    else:
        reply = Reply(url, reason=Reason.REDIRECT_LOOP)
    if not reply.is_page:
        raise SiteError(f"Cannot crawl {readable(reply.url)}: {reply.trouble()}")
    scope = Scope(origin, public_origin or origin, strip_params=settings.strip_param, keep_params=settings.keep_param)
    start_path = scope.params.clean(split_origin(reply.url)[1])
    folder = _folder(typed_path, start_path)
    scope = msgspec.structs.replace(scope, folder=folder, has_bare_front=start_path + "/" == folder)
    if not scope.contains(start_path):
        raise SiteError(
            f"{typed} redirects to {readable(reply.url)}, outside the folder {readable(folder)}, "
            "so nothing was crawled. Start from there, or from the site's root."
        )
    return SiteProfile(
        scope=scope, robots=robots, asked_for=url, start_path=start_path, start_reply=reply, sample_page=b""
    )


def _check_allowed(url: str, robots: Robots) -> None:
    if not robots.allows(path := split_origin(url)[1]):
        raise SiteError(
            f"robots.txt forbids crawling {readable(url)} ({robots.rule_against(path)}). {remedy(Reason.ROBOTS)}"
        )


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
