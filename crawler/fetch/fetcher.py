"""Fetching politely: every request goes through the pace, and failures are tried again."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

from crawler.fetch.client import MAX_PAGE_BYTES, Client
from crawler.fetch.pace import Gate, Pace
from crawler.fetch.redirects import first_move, follow_redirects, may_be_cookie_gate
from crawler.fetch.reply import Reply, is_longest_pause, retry_after_s
from crawler.fetch.retries import with_retries
from crawler.reasons import WORTH_RETRYING
from crawler.settings import CrawlSettings

log = logging.getLogger(__name__)

_SHORT_PAUSE_S = 30

UrlTest = Callable[[str], bool]


class Fetcher:
    def __init__(self, settings: CrawlSettings) -> None:
        self.client = Client(settings)
        self.gate = Gate(Pace(settings.concurrency, 1 / settings.rate if settings.rate else 0.0))
        self._retries = settings.retries

    async def close(self) -> None:
        await self.client.close()

    @property
    def requests(self) -> int:
        return self.client.requests

    @property
    def least_interval_s(self) -> float:
        """The time between requests that --rate or Crawl-delay asks for."""
        return self.gate.pace.least_interval_s

    @property
    def has_recovered_from_strain(self) -> bool:
        """Whether the site turned requests away and then answered again, so that those deserve another turn."""
        return self.gate.pace.has_recovered_from_strain

    @contextmanager
    def awaiting_parser(self, reply: Reply) -> Iterator[None]:
        """While large bodies wait for a parser, no more are fetched."""
        size = len(reply.body)
        self.gate.count_unparsed(size)
        try:
            yield
        finally:
            self.gate.count_unparsed(-size)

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

    async def file(self, url: str, into: BinaryIO, max_bytes: int) -> Reply:
        """Downloads a body of any type, following redirects to any host."""
        get = partial(self._get, into=into, max_bytes=max_bytes)
        return (await follow_redirects(get, url, lambda *_: True))[-1]

    async def probe(self, url: str) -> Reply:
        """One request at once, past any pause and with no retry, to learn whether anything answers."""
        return await self.client.get(url)

    async def _get(
        self, url: str, headers: Mapping[str, str] | None, into: BinaryIO | None = None, max_bytes: int = MAX_PAGE_BYTES
    ) -> Reply:
        async def attempt() -> Reply:
            if into:
                into.seek(0)
                into.truncate()
            await self.gate.enter()
            try:
                started = time.monotonic()
                reply = await self.client.get(url, headers, max_bytes=max_bytes, sink=into.write if into else None)
                self._heed(reply.status, reply.header("Retry-After"), reply.header("Date"), started)
                if reply.status and reply.reason not in WORTH_RETRYING:
                    self.gate.pace.answered(started, time.monotonic(), reply.latency_s)
                return reply
            finally:
                self.gate.leave()

        return await with_retries(attempt, self._retries)

    def _heed(self, status: int | None, retry_after: str | None, server_date: str | None, started: float) -> None:
        if status in (429, 503):
            self.gate.pace.strained(started, time.monotonic())
            if pause_s := retry_after_s(retry_after, server_date):
                level = logging.WARNING if pause_s > _SHORT_PAUSE_S or is_longest_pause(pause_s) else logging.INFO
                log.log(level, "The site asks for a pause. Waiting %g s; the limit is 5 minutes.", pause_s)
                self.gate.pause(pause_s)
