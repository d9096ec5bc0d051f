"""A site that has been found, and reading its pages."""

from collections.abc import Mapping
from dataclasses import dataclass

from crawler.engine.pool import ParserPool
from crawler.engine.worker import WorkerSetup
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.reply import Reply, as_text
from crawler.page.facts import PAGE_HEADERS, Extra, Parsed, ParserSetup, Source
from crawler.render.renderer import Renderer
from crawler.settings import CrawlSettings
from crawler.store.record import MissingPage
from crawler.store.versions import Body
from crawler.urls.robots import Robots
from crawler.urls.rules import Rules, filters_of
from crawler.urls.scope import Scope
from crawler.urls.spelling import split_origin

STORED_AT_ONCE = 16  # How many stored pages to hand the parsers together. It bounds the memory.


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteProfile:
    """What is known of a site before its crawl begins."""

    scope: Scope
    robots: Robots
    asked_for: str  # The URL, on the final origin, that led to the start page.
    start_path: str
    start_reply: Reply
    sample_page: bytes  # The dictionary that its pages are packed with.
    session_params: tuple[str, ...] = ()
    missing_page: MissingPage = MissingPage()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True, slots=True)
class Tools:
    fetcher: Fetcher
    renderer: Renderer
    parsers: ParserPool


class Site:
    def __init__(self, settings: CrawlSettings, profile: SiteProfile, tools: Tools, *, with_anchor_texts: bool) -> None:
        self.settings, self.profile, self.scope, self.fetcher = settings, profile, profile.scope, tools.fetcher
        self.rules = Rules(filters_of(settings), profile.scope, profile.robots)
        self._tools = tools
        parser = ParserSetup(profile.scope, with_anchor_texts, settings.ignore_content, profile.sample_page)
        self._setup = WorkerSetup(parser, settings.timeout)

    def may_request(self, url: str) -> bool:
        return may_request(url, self.scope.origin, self.profile.robots)

    async def get(self, path: str, conditions: Mapping[str, str] | None = None) -> Reply:
        """The answer for `path`, perhaps under another spelling, or its redirect to another URL."""
        reply = await self.fetcher.page(
            self.scope.origin + path,
            conditions,
            is_same_page=lambda url: self.scope.is_same(url, path),
            may_request=self.may_request,
            may_crawl=lambda url: not self.rules.objection(split_origin(url)[1]),
        )
        return await self.rendered(reply)

    async def rendered(self, reply: Reply) -> Reply:
        return await self._tools.renderer.render(reply)

    async def parse(self, reply: Reply, extras: Extra = Extra.NOTHING) -> Parsed | str:
        """The page, or why it cannot be read."""
        source = Source(
            reply.url, split_origin(reply.url)[1], reply.body, reply.charset, page_headers(reply), extras.value
        )
        try:
            with self.fetcher.awaiting_parser(reply):
                return await self._tools.parsers.parse(self._setup, source)
        except MemoryError:
            return "there was no memory for it"

    async def parse_stored(self, body: Body, extras: Extra) -> Parsed | None:
        """None if it cannot be read."""
        source = Source(
            self.scope.origin + body.path, body.path, body.packed, body.charset, (), extras.value, is_packed=True
        )
        parsed = await self._tools.parsers.parse(self._setup, source)
        return parsed if isinstance(parsed, Parsed) else None


def may_request(url: str, origin: str, robots: Robots) -> bool:
    url_origin, path = split_origin(url)
    return url_origin == origin and robots.allows(path)


def page_headers(reply: Reply) -> tuple[tuple[str, str], ...]:
    return tuple((name, as_text(value)) for name in PAGE_HEADERS for value in reply.all_headers(name))
