"""Following a site's old addresses, on whatever host, until they arrive where the crawl takes over."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import NamedTuple

from crawler.errors import SiteError
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.first_contact import read_robots
from crawler.fetch.reply import Reply
from crawler.reasons import MAX_REDIRECTS, Reason
from crawler.settings import CrawlSettings
from crawler.urls.robots import Robots
from crawler.urls.scope import Scope, twins
from crawler.urls.spelling import split_origin

MAX_HOSTS = 50
_SILENCES_OF_A_DEAD_HOST = 20  # In a row. Waiting for each of its addresses in turn could take days.


class Trail(NamedTuple):
    """Where an address leads."""

    end: str  # The last URL on the way.
    hops: int = 0
    is_temporary: bool = False  # One of the redirects is.
    reason: Reason | None = None  # What `end` came to. None if it is the crawl's to fetch.
    status: int | None = None

    def on_to(self, target: str, status: int | None) -> "Trail":
        """Google takes an instant refresh or a script's redirect, which come with a 200, to be permanent too."""
        return Trail(target, self.hops + 1, self.is_temporary or status not in (200, 301, 308))


@dataclass(slots=True)
class Host:
    fetcher: Fetcher
    robots: Robots
    failure: Reply | None = None  # What each of its addresses gets, once it is known to be down.
    silences: int = 0

    async def get(self, url: str) -> Reply:
        if self.failure:
            return self.failure
        if not self.robots.allows(split_origin(url)[1]):
            return Reply(url, reason=Reason.ROBOTS)
        reply = await self.fetcher.follow(url, lambda _: False)
        self.silences = 0 if reply.status else self.silences + 1
        if self.silences >= _SILENCES_OF_A_DEAD_HOST:
            self.failure = reply
        return reply


class Tracer(AsyncExitStack):
    """Asks only the site, the `named` origins, and their twins. Each has its own robots.txt and pace."""

    def __init__(self, settings: CrawlSettings, scope: Scope, site: Host, named: Collection[str]) -> None:
        super().__init__()
        self._settings, self._scope, self._hosts = settings, scope, {scope.origin: site}
        self._allowed = twins(scope.origin).union(*map(twins, named))
        self._opening = asyncio.Lock()

    async def trace_all(self, urls: Iterable[str], on_trail: Callable[[str, Trail], None]) -> None:
        """The URLs for which --max-time leaves no time get no trail."""
        waiting = iter(urls)

        async def work() -> None:
            for url in waiting:
                on_trail(url, await self._trace(url))

        workers = [asyncio.create_task(work()) for _ in range(self._settings.concurrency)]
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*workers), self._settings.max_time)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _trace(self, url: str) -> Trail:
        scope, trail = self._scope, Trail(url)
        while trail.hops <= MAX_REDIRECTS:
            origin, path = split_origin(trail.end)
            # A copy stands for the public site under all its names. On the live site, http and www are tried.
            if scope.origin != scope.public_origin and scope.path_of(trail.end) is not None:
                origin = scope.origin
            if origin == scope.origin and scope.contains(path):
                return trail
            if origin not in self._allowed:
                return trail._replace(reason=Reason.OFF_SITE if trail.hops else Reason.NOT_REACHED)
            reply = await (await self._host(origin)).get(origin + path)
            if reply.location is None:
                return trail._replace(reason=reply.reason or Reason.OK, status=reply.status)
            trail = trail.on_to(reply.location, reply.status)
        return trail._replace(reason=Reason.REDIRECT_LOOP)

    async def _host(self, origin: str) -> Host:
        if origin not in self._hosts:
            async with self._opening:
                if origin not in self._hosts:
                    self._hosts[origin] = await self._open(origin)
        return self._hosts[origin]

    async def _open(self, origin: str) -> Host:
        settings = self._settings.for_other_host(origin)
        self.push_async_callback((fetcher := Fetcher(settings)).close)
        try:
            return Host(fetcher, await read_robots(settings, fetcher, origin))
        except SiteError:
            reply = await fetcher.probe(origin + "/robots.txt")
            reason = Reason.SERVER_ERROR if reply.status else reply.reason
            return Host(fetcher, Robots(), Reply(reply.url, reason=reason))
