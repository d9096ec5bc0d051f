"""Finding where a site really is, and reading its pages."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from msgspec.structs import replace

from crawler.engine.pool import ParserPool
from crawler.engine.worker import Setup
from crawler.errors import InputError, SiteError
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.first_contact import find_start_url, read_robots
from crawler.fetch.reply import Reply, as_text
from crawler.page.facts import PAGE_HEADERS, Parsed, Source
from crawler.reasons import MAX_REDIRECTS, Reason, remedy
from crawler.render.renderer import Renderer, open_renderer
from crawler.settings import CrawlSettings
from crawler.urls.robots import Robots
from crawler.urls.rules import Rules, filters_of
from crawler.urls.scope import Scope, folder_of, related, twins, typed_url
from crawler.urls.spelling import identity, readable, split_origin

_TIME_TO_BEGIN_S = 5.0


class Site:
    """Everything but the constructor and `close` needs `locate` first."""

    asked_for: str  # The URL, on the final origin, that led to the start page.
    start_path: str
    start_reply: Reply
    robots: Robots
    rules: Rules
    _setup: Setup

    def __init__(self, settings: CrawlSettings, *, with_anchor_texts: bool = False) -> None:
        self._typed = settings.start_url
        self._public_origin = _public_origin(settings)
        self.settings, self._with_anchor_texts = settings, with_anchor_texts
        self.fetcher = Fetcher(settings)
        self._parsers = ParserPool(settings.workers)
        self._renderer: Renderer | None = None

    async def close(self) -> None:
        await asyncio.gather(*(part.close() for part in (self.fetcher, self._parsers, self._renderer) if part))

    @property
    def scope(self) -> Scope:
        return self._setup.scope

    async def locate(self) -> None:
        """Follows the start URL to where it ends, reading the robots.txt of each origin on the way."""
        url = await find_start_url(self.settings, self.fetcher)
        typed_origin, typed_path = split_origin(url)
        for _ in range(MAX_REDIRECTS):
            origin, path = split_origin(url)
            self.robots = await read_robots(self.settings, self.fetcher, origin)
            self._keep_to(Scope(origin, self._public_origin or origin))
            self._check_allowed(path)
            reply = await self.fetcher.follow(url, self.may_request)
            if reply.location is None:
                break
            url = self._on_the_copy(reply.location, path)
            if not related(typed_origin, split_origin(url)[0]):
                raise SiteError(
                    f"{readable(self._typed)} redirects to {readable(url)}, which is another site, so nothing was "
                    "crawled. To map that site, start from there; if it is a login page, give --cookie or --header."
                )
        else:
            reply = Reply(url, reason=Reason.REDIRECT_LOOP)
        if not reply.is_page:
            raise SiteError(f"Cannot crawl {readable(reply.url)}: {reply.trouble()}")
        self.start_path = self.scope.params.clean(split_origin(reply.url)[1])
        folder = _folder(typed_path, self.start_path)
        self._keep_to(replace(self.scope, folder=folder, has_bare_front=self.start_path + "/" == folder))
        if not self.scope.contains(self.start_path):
            raise SiteError(
                f"{readable(self._typed)} redirects to {readable(reply.url)}, outside the folder "
                f"{readable(self.scope.folder)}, so nothing was crawled. Start from there, or from the site's root."
            )
        self.asked_for, self.start_reply = url, reply
        if self.settings.render and reply.is_html:
            self._renderer = await open_renderer(self.settings, self.fetcher, self.scope.origin, self.robots)
            self.start_reply = await self.rendered(reply)
            if self.start_reply.reason not in (None, Reason.REDIRECT):
                raise SiteError(f"Cannot render {readable(reply.url)}: {self.start_reply.trouble()}")

    def _on_the_copy(self, url: str, coming_from: str) -> str:
        """A local copy often redirects by its public address."""
        origin, path = split_origin(url)
        is_public = self._public_origin and origin in twins(self._public_origin) - twins(self.scope.origin)
        return self.scope.origin + path if is_public and path != coming_from else url

    @asynccontextmanager
    async def beginning(self) -> AsyncIterator[None]:
        """The steps before a crawl can wait on the site too, and --max-time must hold for them."""
        try:
            async with asyncio.timeout(self.settings.max_time and self.settings.max_time + _TIME_TO_BEGIN_S):
                yield
        except TimeoutError:
            raise SiteError("The site is too slow for the crawl to begin within --max-time. Raise it.") from None

    def _check_allowed(self, path: str) -> None:
        if not self.robots.allows(path):
            raise SiteError(
                f"robots.txt forbids crawling {readable(self.scope.origin + path)} ({self.robots.rule_against(path)}). "
                + remedy(Reason.ROBOTS)
            )

    def _keep_to(self, scope: Scope) -> None:
        if not scope.strip_params:
            scope = replace(scope, strip_params=self.settings.strip_param, keep_params=self.settings.keep_param)
        self._setup = Setup(scope, self._with_anchor_texts, self.settings.timeout)
        self.rules = Rules(filters_of(self.settings), scope, self.robots)

    def strip_too(self, names: list[str]) -> None:
        self._keep_to(replace(self.scope, strip_params=(*self.settings.strip_param, *names)))
        self.start_path = self.scope.params.clean(self.start_path)

    def may_request(self, url: str) -> bool:
        origin, path = split_origin(url)
        return origin == self.scope.origin and self.robots.allows(path)

    async def get(self, path: str, conditions: Mapping[str, str] | None = None) -> Reply:
        """The answer for `path`, perhaps under another spelling, or its redirect to another URL."""
        reply = await self.fetcher.page(
            self.scope.origin + path,
            conditions,
            is_same_page=lambda url: self.is_same(url, path),
            may_request=self.may_request,
            may_crawl=lambda url: not self.rules.objection(split_origin(url)[1]),
        )
        return await self.rendered(reply)

    async def rendered(self, reply: Reply) -> Reply:
        return await self._renderer.render(reply) if self._renderer else reply

    def is_same(self, url: str, path: str) -> bool:
        return identity(self.scope.locate(url) or "") == identity(path)

    async def parse(self, reply: Reply, *, wants_phrases: bool = False) -> Parsed | str:
        """The page, or why it cannot be read."""
        headers = tuple((name, as_text(value)) for name in PAGE_HEADERS for value in reply.all_headers(name))
        source = Source(reply.url, split_origin(reply.url)[1], reply.body, reply.charset, headers, wants_phrases)
        try:
            with self.fetcher.awaiting_parser(reply):
                return await self._parsers.parse(self._setup, source)
        except MemoryError:
            return "there was no memory for it"


def _folder(typed_path: str, final_path: str) -> str:
    """The folder that was typed. `/docs` is one if the site says so by redirecting into it."""
    as_folder = typed_path.partition("?")[0] + "/"
    is_folder = not as_folder.endswith("//") and identity(final_path).startswith(identity(as_folder))
    return as_folder if is_folder else folder_of(typed_path)


def _public_origin(settings: CrawlSettings) -> str | None:
    if not settings.public_url:
        return None
    origin, path = split_origin(typed_url(settings.public_url, "--public-url"))
    if path != "/" and not (split_origin(settings.start_url)[1] + "/").startswith(path):
        raise InputError(
            f"--public-url replaces the origin only, so it cannot add the folder {readable(path)}. "
            f"Serve the copy under that folder, start from there, and give --public-url {origin}."
        )
    return origin
