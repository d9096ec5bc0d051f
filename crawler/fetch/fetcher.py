"""Fetching politely: every request goes through the pace, and failures are tried again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import BinaryIO

from crawler.clock import DAY_S
from crawler.fetch.access import Access
from crawler.fetch.client import Client
from crawler.fetch.folder import SiteFolder
from crawler.fetch.gate import Gate
from crawler.fetch.pace import Pace
from crawler.fetch.redirects import first_move, follow_redirects, may_be_cookie_gate
from crawler.fetch.reply import Reply, Request
from crawler.reasons import WORTH_RETRYING, Reason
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
        least_interval_s = 1 / settings.rate if settings.rate and not self._folder else 0.0
        self.pace = Pace(settings.concurrency, settings.retries, least_interval_s)
        self._gate = Gate(self.pace, self._send_now)
        self.send = self._gate.send  # One request within the pace, with no retry.
        self.awaiting_parser = self._gate.awaiting_parser
        self._crawl_delay_s = 0.0
        self._has_warned_of_days = False

    async def close(self) -> None:
        await self._client.close()

    def obey_crawl_delay(self, delay_s: float) -> None:
        if self._folder:
            return
        self._crawl_delay_s = delay_s
        self.pace.least_interval_s = max(self.pace.least_interval_s, delay_s)
        self._gate.pause(delay_s)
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
        request = Request(url, conditions)
        reply = await self._get(request)
        if reply.location is None:
            return reply

        def should_follow(target: str, redirect: Reply) -> bool:
            if not may_request(target):
                return False
            return is_same_page(target) or (may_be_cookie_gate(redirect) and may_crawl(target))

        return first_move(await follow_redirects(self._get, request, reply, should_follow), is_same_page)

    async def follow(self, url: str, may_request: UrlTest, *, is_anonymous: bool = False) -> Reply:
        """The answer at the end of the redirects, or the first redirect to a URL that may not be requested."""
        return await self._follow(Request(url, is_anonymous=is_anonymous), may_request)

    async def file(self, url: str, into: BinaryIO, max_bytes: int, *, is_anonymous: bool = False) -> Reply:
        """Downloads a body of any type, following redirects to any host."""
        return await self._follow(
            Request(url, max_bytes=max_bytes, into=into, is_anonymous=is_anonymous), lambda _: True
        )

    async def probe(self, url: str) -> Reply:
        """One request at once, past any pause and with no retry, to learn whether anything answers."""
        return await self._send_now(Request(url))

    async def send_elsewhere(self, request: Request) -> Reply:
        """A request to another host, which is neither counted nor held to the site's pace."""
        return await self._client.send(request)

    async def _follow(self, request: Request, may_request: UrlTest) -> Reply:
        # A site may give strangers a 503 and a Retry-After, which must not slow a crawl that is signed in.
        request.is_aside = request.is_anonymous and not self.access.is_stranger
        first = await self._get(request)
        return (await follow_redirects(self._get, request, first, lambda target, _: may_request(target)))[-1]

    def _get(self, request: Request) -> Awaitable[Reply]:
        return with_retries(partial(self.send, request), self._settings.retries)

    def _send_now(self, request: Request) -> Awaitable[Reply]:
        self.requests += 1
        if request.into:  # An earlier try may have left a part.
            request.into.seek(0)
            request.into.truncate()
        if self._folder and self._folder.serves(request.url):
            return asyncio.sleep(0, self._folder.answer(request))  # Reading a file never yields to the other tasks.
        return self._client.send(request)


async def with_retries(attempt: Callable[[], Awaitable[Reply]], retries: int) -> Reply:
    """Tries again after a failure that may pass."""
    reply = await attempt()
    if not reply.reason or not _is_worth_retrying(reply):
        return reply
    # Tenacity joins only after a failure, since importing and setting it up would slow every healthy crawl.
    from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

    async for turn in AsyncRetrying(
        retry=retry_if_result(_is_worth_retrying),
        stop=stop_after_attempt(retries + 1),
        wait=wait_exponential(multiplier=0.25, max=30) + wait_random(0, 0.25),
        retry_error_callback=lambda _: None,
    ):
        if turn.retry_state.attempt_number > 1:
            await asyncio.sleep(reply.retry_at - time.monotonic())
            reply = await attempt()
        turn.retry_state.set_result(reply)
    return reply


def _is_worth_retrying(reply: Reply) -> bool:
    return (reply.reason in WORTH_RETRYING or reply.reason is Reason.UNREADABLE) and not reply.is_final
