"""A site that has been found, and reading its pages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import msgspec

from crawler.engine.pool import ParserPool
from crawler.engine.strangers import turned_away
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
    session_pages: tuple[str, ...] = ()  # Those below the start page that hand out a session ID.
    members_links: frozenset[str] = frozenset()  # What the start page links only for someone who is signed in.

    def without_params(self, names: Iterable[str], found_at: Iterable[str] = ()) -> "SiteProfile":
        users = tuple(name for name in self.scope.strip_params if name not in self.session_params)
        learned = tuple(sorted({*self.session_params, *names}))
        scope = msgspec.structs.replace(self.scope, strip_params=users + learned)
        start_path, pages = scope.params.clean(self.start_path), (*self.session_pages, *found_at)
        return replace(self, scope=scope, start_path=start_path, session_params=learned, session_pages=pages)


@dataclass(frozen=True, slots=True)
class Tools:
    fetcher: Fetcher
    renderer: Renderer
    parsers: ParserPool


class Site:
    def __init__(self, settings: CrawlSettings, profile: SiteProfile, tools: Tools, *, with_anchor_texts: bool) -> None:
        self.settings, self.fetcher = settings, tools.fetcher
        self._tools, self._with_anchor_texts = tools, with_anchor_texts
        self.use(profile)

    def use(self, profile: SiteProfile) -> None:
        settings, self.profile, self.scope = self.settings, profile, profile.scope
        self.rules = Rules(filters_of(settings), profile.scope, profile.robots)
        parser = ParserSetup(profile.scope, self._with_anchor_texts, settings.ignore_content, profile.sample_page)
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
        reply = await self.rendered(reply)
        is_for_members = path in self.profile.members_links and not self.rules.always_list.match(path)
        return (is_for_members and turned_away(reply)) or reply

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
