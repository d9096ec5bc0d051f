"""Fetching politely: every request goes through the pace, and failures are tried again."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

from crawler.clock import DAY_S
from crawler.fetch.access import Access
from crawler.fetch.client import Client
from crawler.fetch.folder import SiteFolder
from crawler.fetch.gate import Gate
from crawler.fetch.pace import Pace
from crawler.fetch.redirects import first_move, follow_redirects, may_be_cookie_gate
from crawler.fetch.reply import Reply
from crawler.fetch.request import MAX_PAGE_BYTES, Request
from crawler.fetch.retries import with_retries
from crawler.fetch.throttle import Throttle
from crawler.settings import CrawlSettings

log = logging.getLogger(__name__)

_LONG_DELAY_S = 5
_SMALL_SITE_PAGES = 150

UrlTest = Callable[[str], bool]


class Fetcher:
    def __init__(self, settings: CrawlSettings) -> None:
        self.requests = 0
        self.access = Access(settings)
        self._settings = settings
        self._folder = SiteFolder(settings.folder, settings.start_url) if settings.folder else None
        self._client = Client(settings, self.access)
        self._gate = Gate(Pace(settings.concurrency, 1 / settings.rate if settings.rate and not self._folder else 0.0))
        self._throttle = Throttle(self._send_now, self._gate, settings.retries)
        self._crawl_delay_s = 0.0
        self._has_warned_of_days = False

    async def close(self) -> None:
        await self._client.close()

    @property
    def least_interval_s(self) -> float:
        """The time between requests that --rate or Crawl-delay asks for."""
        return self._gate.pace.least_interval_s

    @property
    def has_recovered_from_strain(self) -> bool:
        """Whether the site turned requests away and then answered again, so that those deserve another turn."""
        return self._gate.pace.has_recovered_from_strain

    def obey_crawl_delay(self, delay_s: float) -> None:
        if self._folder:
            return
        self._crawl_delay_s = delay_s
        self._gate.slow_to(delay_s)
        self.warn_if_days_long(_SMALL_SITE_PAGES)
        if delay_s > _LONG_DELAY_S and not self._has_warned_of_days:
            log.warning("robots.txt asks for %g s between requests, so this will be slow.", delay_s)

    def warn_if_days_long(self, pages_left: int) -> None:
        """Said once, and as an error so that --quiet shows it: cron's next runs would find the site locked."""
        days = pages_left * self._crawl_delay_s / DAY_S
        if days >= 1 and not self._has_warned_of_days and not self._settings.max_time:
            self._has_warned_of_days = True
            log.error(
                "robots.txt asks for %g s between requests (Crawl-delay), so %s pages take %s hours. Give "
                "`User-agent: sitemapper` a group of its own there, or spread the crawl over nights with --max-time.",
                self._crawl_delay_s,
                f"{pages_left:,}",
                f"{days * 24:,.0f}",
            )

    @contextmanager
    def awaiting_parser(self, reply: Reply) -> Iterator[None]:
        """While large bodies wait for a parser, no more are fetched."""
        size = len(reply.body)
        self._gate.count_unparsed(size)
        try:
            yield
        finally:
            self._gate.count_unparsed(-size)

    async def page(
        self,
        url: str,
        conditions: Mapping[str, str] | None = None,
        *,
        is_same_page: UrlTest,
        may_request: UrlTest,
        may_crawl: UrlTest,
    ) -> Reply:
        """The answer for `url`, perhaps under another spelling or behind a cookie gate; or its redirect elsewhere.

        A redirect's target is requested only if `may_request` it and, unless it is the same page, `may_crawl` it.
        """

        def should_follow(target: str, redirect: Reply) -> bool:
            if not may_request(target):
                return False
            return is_same_page(target) or (may_be_cookie_gate(redirect) and may_crawl(target))

        return first_move(await follow_redirects(self._get, url, should_follow, conditions), is_same_page)

    async def follow(self, url: str, may_request: UrlTest) -> Reply:
        """The answer at the end of the redirects, or the first redirect to a URL that may not be requested."""
        return (await follow_redirects(self._get, url, lambda target, _: may_request(target)))[-1]

    async def follow_as_stranger(self, url: str, may_request: UrlTest) -> Reply:
        """`follow` without credentials. A gate's 503 and Retry-After are for strangers, and must not slow the crawl."""

        async def get(url: str, headers: Mapping[str, str] | None) -> Reply:
            request = Request(url, headers, is_anonymous=True)
            await self._gate.enter()
            try:
                return await with_retries(partial(self._send_now, request), self._settings.retries)
            finally:
                self._gate.leave()

        return (await follow_redirects(get, url, lambda target, _: may_request(target)))[-1]

    async def file(self, url: str, into: BinaryIO, max_bytes: int, *, is_anonymous: bool = False) -> Reply:
        """Downloads a body of any type, following redirects to any host."""
        get = partial(self._get, into=into, max_bytes=max_bytes, is_anonymous=is_anonymous)
        return (await follow_redirects(get, url, lambda *_: True))[-1]

    async def probe(self, url: str) -> Reply:
        """One request at once, past any pause and with no retry, to learn whether anything answers."""
        return await self._from_folder(Request(url)) or await self._send_now(Request(url))

    async def send(self, request: Request, on_turn: Callable[[], object] | None = None) -> Reply:
        """One request within the pace, with no retry. `on_turn` is called if and when its wait is over."""
        return await self._from_folder(request) or await self._throttle.send(request, on_turn)

    async def send_elsewhere(self, request: Request) -> Reply:
        """A request to another host, which is neither counted nor held to the site's pace."""
        return await self._client.send(request)

    async def _get(
        self,
        url: str,
        headers: Mapping[str, str] | None,
        into: BinaryIO | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
        *,
        is_anonymous: bool = False,
    ) -> Reply:
        async def attempt() -> Reply:
            if into:
                into.seek(0)
                into.truncate()
            return await self.send(Request(url, headers, max_bytes=max_bytes, into=into, is_anonymous=is_anonymous))

        return await with_retries(attempt, self._settings.retries)

    async def _send_now(self, request: Request) -> Reply:
        self.requests += 1
        return await self._client.send(request)

    async def _from_folder(self, request: Request) -> Reply | None:
        if not self._folder or not self._folder.serves(request.url):
            return None
        await self._gate.enter()  # For its limit on the bodies that wait for a parser.
        self._gate.leave()
        await asyncio.sleep(0)  # Reading a file never yields to the other tasks.
        self.requests += 1
        return self._folder.answer(request)
