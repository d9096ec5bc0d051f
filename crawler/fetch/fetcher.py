"""Fetching politely: every request goes through the pace, and failures are tried again."""

import io
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import BinaryIO

from crawler.fetch.client import MAX_PAGE_BYTES, MAX_REDIRECTS, Client
from crawler.fetch.pace import Gate, Pace
from crawler.fetch.rendering import Renderer, RenderJob
from crawler.fetch.reply import Reply, as_text, is_longest_pause, retry_after_s
from crawler.reasons import WORTH_RETRYING, Reason, reason_for_status
from crawler.settings import CrawlSettings
from crawler.urls.spelling import resolve, split_origin

log = logging.getLogger(__name__)

_SHORT_PAUSE_S = 30

# Whether to go on to a redirect's target at once, given that target and whether this may be a cookie gate.
Follow = Callable[[str, bool], bool]


class Fetcher:
    def __init__(self, settings: CrawlSettings) -> None:
        self.client = Client(settings)
        self.gate = Gate(Pace(settings.concurrency, 1 / settings.rate if settings.rate else 0.0))
        self._retries = settings.retries

    async def close(self) -> None:
        await self.client.close()

    async def chain(self, url: str, follow: Follow, conditions: Mapping[str, str] | None = None) -> list[Reply]:
        """The answers along as much of a redirect chain as `follow` allows. Cookies last for that chain only."""
        replies: list[Reply] = []
        cookies: dict[str, dict[str, str]] = {}
        headers = conditions
        for _ in range(MAX_REDIRECTS + 1):
            replies.append(reply := await self._request(url, headers))
            if reply.location is None:
                return replies
            for line in reply.all_headers("Set-Cookie"):
                name, _, value = as_text(line).partition(";")[0].partition("=")
                cookies.setdefault(split_origin(url)[0], {})[name.strip()] = value.strip()
            if not follow(reply.location, bool(cookies) or reply.status not in (301, 308)):
                return replies
            url = reply.location
            jar = cookies.get(split_origin(url)[0])
            headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in jar.items())} if jar else None
        return [Reply(replies[0].url, replies[0].status, reason=Reason.REDIRECT_LOOP)]

    async def file(self, url: str, into: BinaryIO, max_bytes: int) -> Reply:
        """Downloads a body of any type, following redirects to any host."""
        for _ in range(MAX_REDIRECTS + 1):
            reply = await self._request(url, None, into, max_bytes)
            if reply.location is None:
                return reply
            url = reply.location
        return Reply(url, reply.status, reason=Reason.REDIRECT_LOOP)

    async def _request(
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

        reply = await attempt()
        return await _retried(reply, attempt, self._retries) if _may_pass(reply) else reply

    def _heed(self, status: int | None, retry_after: str | None, server_date: str | None, started: float) -> None:
        if status in (429, 503):
            self.gate.pace.strained(started, time.monotonic())
            if pause_s := retry_after_s(retry_after, server_date):
                level = logging.WARNING if pause_s > _SHORT_PAUSE_S or is_longest_pause(pause_s) else logging.INFO
                log.log(level, "The site asks for a pause. Waiting %g s; the limit is 5 minutes.", pause_s)
                self.gate.pause(pause_s)

    async def rendered(self, chain: list[Reply], renderer: Renderer) -> Reply:
        """The page at the end of a chain, as a browser leaves it."""
        page = chain[-1]
        cookies = tuple(as_text(line) for reply in chain for line in reply.all_headers("Set-Cookie"))

        async def attempt() -> Reply:
            await self.gate.enter()
            try:
                started, interval_s = time.monotonic(), self.gate.pace.interval_s
                if interval_s:
                    # The page spaces its own requests, which holds only if it is alone.
                    self.gate.pace.concurrency = 1
                content_type = as_text(page.header("Content-Type") or "")
                result = await renderer.render(RenderJob(page.url, content_type, page.body, cookies, interval_s))
                self.client.requests += result.requests
                self._heed(result.refused_with, result.retry_after, None, started)
                self.gate.pause(interval_s)
            finally:
                self.gate.leave()
            if result.failure:
                reason = reason_for_status(result.refused_with) if result.refused_with else Reason.UNREADABLE
                return Reply(page.url, page.status, reason=reason, detail=result.failure)
            target = resolve(result.moved_to or page.url)
            # A script that only rewrites the query is keeping its own state, and has not left the page.
            if not result.html or (target and target.partition("?")[0] != page.url.partition("?")[0]):
                return Reply(page.url, 200, reason=Reason.REDIRECT if target else Reason.NOT_A_PAGE, location=target)
            return Reply(page.url, 200, page.headers, media_type="text/html", charset="utf-8", body=result.html)

        reply = await attempt()
        return await _retried(reply, attempt, min(self._retries, 1)) if _may_pass(reply) else reply

    async def text(self, url: str, max_bytes: int) -> tuple[Reply, str]:
        body = io.BytesIO()
        reply = await self.file(url, body, max_bytes)
        return reply, body.getvalue().decode(errors="replace")


def _may_pass(reply: Reply) -> bool:
    if reply.reason not in WORTH_RETRYING and reply.reason is not Reason.UNREADABLE:
        return False
    return not is_longest_pause(retry_after_s(reply.header("Retry-After"), reply.header("Date")))


async def _retried(first: Reply, attempt: Callable[[], Awaitable[Reply]], retries: int) -> Reply:
    """Tenacity joins only after a failure, since importing and setting it up would tax every healthy crawl."""
    from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

    replies = [first]

    async def replay_then_attempt() -> Reply:
        return replies.pop() if replies else await attempt()

    retrying = AsyncRetrying(
        retry=retry_if_result(_may_pass),
        stop=stop_after_attempt(retries + 1),
        wait=wait_exponential(multiplier=0.25, max=30) + wait_random(0, 0.25),
        retry_error_callback=lambda state: state.outcome.result() if state.outcome else first,
    )
    return await retrying(replay_then_attempt)
