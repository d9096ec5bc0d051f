"""A site that has been found, and reading its pages."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from crawler.engine.pool import ParserPool
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.reply import Reply, Request, as_text
from crawler.page.facts import PAGE_HEADERS, Content, Parsed, ParserSetup, Source, Wanted
from crawler.reasons import MEMBERS_ONLY, Reason
from crawler.render.renderer import Render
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
_STORED_AT_ONCE = 32  # How many stored pages to hand the parsers together. It bounds the memory.
PASSWORD_FIELD = re.compile(rb"""<input\b[^<>]{0,500}\btype\s*=\s*["']?password""", re.IGNORECASE)


@dataclass
class Site:
    """discovery.py fills in the fields that have a default."""

    settings: CrawlSettings
    fetcher: Fetcher
    parsers: ParserPool
    scope: Scope
    robots: Robots
    asked_for: str  # The URL, on the final origin, that led to the start page.
    start_reply: Reply
    with_anchor_texts: bool
    render: Render | None = None
    sample_page: bytes = b""  # The dictionary that its pages are packed with.
    missing_page: Probe = field(default_factory=Probe)
    session_params: tuple[str, ...] = ()
    session_pages: tuple[str, ...] = ()  # Those below the start page that hand out a session ID.
    members_links: frozenset[str] = frozenset()  # What the start page links only for someone who is signed in.

    def __post_init__(self) -> None:
        self._not_sent_back, self._has_gate = Counter[str](), False
        self._render_only = Patterns(self.settings.render_only)
        self.set_up()

    def set_up(self) -> None:
        """Call it when the scope or the sample page has changed."""
        settings = self.settings
        self.rules = Rules(filters_of(settings), self.scope, self.robots)
        self._setup = ParserSetup(
            self.scope, self.with_anchor_texts, settings.ignore_content, self.sample_page, settings.timeout
        )

    def strip_session_params(self, names: Iterable[str], found_at: str | None) -> None:
        self.session_params = tuple(sorted({*self.session_params, *names}))
        self.session_pages += (found_at,) if found_at else ()
        self.scope = replace(self.scope, strip_params=self.settings.strip_param + self.session_params)
        self.members_links = frozenset(map(self.scope.params.clean, self.members_links))
        self.set_up()

    @property
    def start_path(self) -> str:
        return self.scope.params.clean(split_origin(self.start_reply.url)[1])

    def may_request(self, url: str) -> bool:
        return may_request(url, self.scope.origin, self.robots)

    async def get(self, path: str, conditions: Mapping[str, str] | None = None) -> Reply:
        """The answer for `path`, perhaps under another spelling, or its redirect to another URL."""
        was_sent_away = False

        def may_be_sent_back(url: str) -> bool:
            nonlocal was_sent_away
            has_tries = self._not_sent_back[family(path)] < _GATE_TRIES
            was_sent_away = has_tries and not self.rules.objection(split_origin(url)[1])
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
        is_for_members = path in self.members_links and not self.rules.always_list.match(path)
        return (is_for_members and turned_away(reply)) or reply

    async def get_once(self, path: str) -> Reply:
        """With no retry, and no redirect followed."""
        return await self.rendered(await self.fetcher.send(Request(self.scope.origin + path)))

    def renders(self, path: str) -> bool:
        return bool(self._render_only.match(path)) if self._render_only else self.settings.render

    async def rendered(self, reply: Reply) -> Reply:
        """Every page passes here before it is read."""
        if self.render and reply.is_html and self.renders(split_origin(reply.url)[1]):
            reply = await self.render(reply)
        self.fetcher.access.blank_secrets(reply)
        return reply

    async def parse(self, reply: Reply, wanted: Wanted = Wanted.FACTS) -> Parsed | Content | str:
        """What is wanted of the page, or why it cannot be read."""
        source = Source(reply.url, split_origin(reply.url)[1], reply.body, reply.charset, page_headers(reply), wanted)
        try:
            with self.fetcher.awaiting_parser(reply):
                return await self.parsers.parse(self._setup, source)
        except MemoryError:
            return "there was no memory for it"

    async def facts(self, reply: Reply) -> Parsed | None:
        return parsed if isinstance(parsed := await self.parse(reply), Parsed) else None

    async def content(self, page: Reply | Body | None, wanted: Wanted) -> Content:
        """Of an answer or a stored page. Empty if it cannot be read."""
        if isinstance(page, Body):
            source = Source(self.scope.origin + page.path, page.path, page.packed, page.charset, (), wanted, True)
            content: object = await self.parsers.parse(self._setup, source)
        else:
            content = page and await self.parse(page, wanted)
        return content if isinstance(content, Content) else Content()

    async def contents(self, bodies: Iterable[Body | None], wanted: Wanted) -> list[Content]:
        contents, rest = [], iter(bodies)
        while some := list(islice(rest, _STORED_AT_ONCE)):
            contents += await asyncio.gather(*(self.content(body, wanted) for body in some))
        return contents


def may_request(url: str, origin: str, robots: Robots) -> bool:
    url_origin, path = split_origin(url)
    return url_origin == origin and robots.allows(path)


def page_headers(reply: Reply) -> tuple[tuple[str, str], ...]:
    return tuple((name, as_text(value)) for name in PAGE_HEADERS for value in reply.headers.getall(name, ()))


def turned_away(reply: Reply) -> Reply | None:
    """For a stranger's answer at a link that only members are shown: its refusal, if it is one in any form."""
    if reply.status in (302, 303, 307, 401, 403, 404) or PASSWORD_FIELD.search(reply.body):
        return Reply(reply.url, reply.status, reason=Reason.FORBIDDEN, detail=MEMBERS_ONLY)
    return None
