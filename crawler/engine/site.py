"""A site that has been found, and reading its pages."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import msgspec

from crawler.engine.pool import ParserPool
from crawler.engine.strangers import turned_away
from crawler.engine.worker import WorkerSetup
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.reply import Reply, Request, as_text
from crawler.page.facts import PAGE_HEADERS, Content, Parsed, ParserSetup, Source, Wanted
from crawler.render.renderer import Renderer
from crawler.settings import CrawlSettings
from crawler.store.judging import Probe
from crawler.store.versions import Body
from crawler.urls.patterns import Patterns
from crawler.urls.relations import family
from crawler.urls.robots import Robots
from crawler.urls.rules import Rules, filters_of
from crawler.urls.scope import Scope
from crawler.urls.spelling import split_origin

_GATE_TRIES, _MAX_FAMILIES = 12, 10_000
STORED_AT_ONCE = 32  # How many stored pages to hand the parsers together. It bounds the memory.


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
    missing_page: Probe = Probe()  # noqa: RUF009 (it is frozen)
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
        self._not_sent_back, self._has_gate = Counter[str](), False
        self._render_only = Patterns(settings.render_only)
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
        was_sent_away = False

        def may_be_sent_back(url: str) -> bool:
            nonlocal was_sent_away
            was_sent_away = self._not_sent_back[family(path)] < _GATE_TRIES and not self.rules.objection(
                split_origin(url)[1]
            )
            return was_sent_away

        reply = await self.fetcher.page(
            self.scope.origin + path,
            conditions,
            is_same_page=lambda url: self.scope.is_same(url, path),
            may_request=self.may_request,
            may_crawl=may_be_sent_back,
        )
        if was_sent_away:  # A cookie gate sends us back. A forum's /post/7 never does, and need not cost two requests.
            self._has_gate |= reply.is_page
            if self._has_gate or len(self._not_sent_back) > _MAX_FAMILIES:
                self._not_sent_back.clear()
            self._not_sent_back[family(path)] += 1
        reply = await self.rendered(reply)
        is_for_members = path in self.profile.members_links and not self.rules.always_list.match(path)
        return (is_for_members and turned_away(reply)) or reply

    async def get_once(self, path: str) -> Reply:
        """With no retry, and no redirect followed."""
        return await self.rendered(await self.fetcher.send(Request(self.scope.origin + path)))

    def renders(self, path: str) -> bool:
        return bool(self._render_only.match(path)) if self._render_only else self.settings.render

    async def rendered(self, reply: Reply) -> Reply:
        """Every page passes here before it is read."""
        if self.settings.needs_browser and self.renders(split_origin(reply.url)[1]):
            reply = await self._tools.renderer.render(reply)
        self.fetcher.access.blank_secrets(reply)
        return reply

    async def parse(self, reply: Reply, wanted: Wanted = Wanted.FACTS) -> Parsed | str:
        """The page, or why it cannot be read."""
        parsed = await self._parse(reply, wanted)
        assert not isinstance(parsed, Content)
        return parsed

    async def parse_content(self, reply: Reply, wanted: Wanted) -> Content:
        """Empty if it cannot be read."""
        content = await self._parse(reply, wanted)
        return content if isinstance(content, Content) else Content()

    async def _parse(self, reply: Reply, wanted: Wanted) -> Parsed | Content | str:
        source = Source(reply.url, split_origin(reply.url)[1], reply.body, reply.charset, page_headers(reply), wanted)
        try:
            with self.fetcher.awaiting_parser(reply):
                return await self._tools.parsers.parse(self._setup, source)
        except MemoryError:
            return "there was no memory for it"

    async def parse_stored(self, bodies: Iterable[Body | None], wanted: Wanted) -> list[Content]:
        """One for each body; empty if it cannot be read."""

        async def parse(body: Body | None) -> Content:
            source = body and Source(
                self.scope.origin + body.path, body.path, body.packed, body.charset, (), wanted, True
            )
            content = source and await self._tools.parsers.parse(self._setup, source)
            return content if isinstance(content, Content) else Content()

        contents, rest = [], iter(bodies)
        while some := list(islice(rest, STORED_AT_ONCE)):
            contents += await asyncio.gather(*map(parse, some))
        return contents


def may_request(url: str, origin: str, robots: Robots) -> bool:
    url_origin, path = split_origin(url)
    return url_origin == origin and robots.allows(path)


def page_headers(reply: Reply) -> tuple[tuple[str, str], ...]:
    return tuple((name, as_text(value)) for name in PAGE_HEADERS for value in reply.all_headers(name))
