"""What runs on a Dask worker's event loop: one browser for each crawl that sends it pages.

A worker makes no request to the site. It announces each one as a Dask event; the crawl then calls `take_request`,
makes the request within its pace, and calls `deliver`.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from uuid import uuid4

from crawler.errors import InputError, SiteError
from crawler.fetch.reply import Request
from crawler.render.browser import Browser
from crawler.render.jobs import BrowserSetup, Rendered, RenderJob, Resource

TOPIC = "sitemapper"  # One for all crawls, since a scheduler never forgets a topic.
ASKED, DROPPED = "asked", "dropped"

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class CrawlSetup:
    """Comes with every page, so a worker that joins late needs nothing else.

    Dask logs the arguments of a task that fails, so here and in `Sealed` they show no credentials.
    """

    id: str
    setup: BrowserSetup = field(repr=False)
    idle_limit_s: float


@dataclass(frozen=True)
class Sealed(Generic[T]):
    content: T = field(repr=False)


@dataclass(frozen=True, slots=True)
class _RelayedRequest:
    request: Request
    on_turn: Callable[[], object]
    answer: asyncio.Future[Resource | str]


class _Lease:
    """A browser that closes itself when idle, since a crawl that is killed says no goodbye."""

    def __init__(self, crawl: CrawlSetup) -> None:
        self.worker: Any = None  # Dask's, known from the first page on.
        self._crawl_id = crawl.id
        self.warnings: dict[str, str] = {}
        self.browser = Browser(crawl.setup, self._send, self.warnings.setdefault)
        self.started = asyncio.create_task(self.browser.start())
        self.users = 0
        self.expiry: asyncio.Task[None] | None = None

    async def _send(self, request: Request, on_turn: Callable[[], object]) -> Resource | str:
        request_id, answer = uuid4().hex, asyncio.get_running_loop().create_future()
        waiting = _waiting[request_id] = _RelayedRequest(request, on_turn, answer)
        self._announce(ASKED, request_id)
        try:
            return await waiting.answer
        except asyncio.CancelledError:
            self._announce(DROPPED, request_id)
            raise
        finally:
            del _waiting[request_id]

    def _announce(self, what: str, request_id: str) -> None:
        # The scheduler keeps events, so they do not hold the request, which may have cookies.
        self.worker.log_event(TOPIC, (self._crawl_id, what, self.worker.address, request_id))


_leases: dict[str, _Lease] = {}
_waiting: dict[str, _RelayedRequest] = {}


async def start(crawl: CrawlSetup) -> None:
    async with _lease(crawl):
        pass


async def render(crawl: CrawlSetup, job: Sealed[RenderJob]) -> tuple[Rendered, dict[str, str]]:
    """The page, and the browser's warnings by topic, which belong in the crawl's log."""
    from distributed import get_worker

    try:
        async with _lease(crawl) as lease:
            lease.worker = get_worker()
            return await lease.browser.render(job.content), dict(lease.warnings)
    except InputError as error:
        raise SiteError(f"A worker that joined the cluster cannot render. {error}") from None


def take_request(request_id: str) -> Request | None:
    """None if the page has dropped it."""
    return waiting.request if (waiting := _waiting.get(request_id)) else None


def report_turn(request_id: str) -> None:
    if waiting := _waiting.get(request_id):
        waiting.on_turn()


def deliver(request_id: str, answer: Sealed[Resource | str]) -> None:
    if (waiting := _waiting.get(request_id)) and not waiting.answer.done():
        waiting.answer.set_result(answer.content)


async def close(crawl: CrawlSetup) -> None:
    if lease := _leases.pop(crawl.id, None):
        await lease.browser.close()


@asynccontextmanager
async def _lease(crawl: CrawlSetup) -> AsyncIterator[_Lease]:
    if crawl.id not in _leases:
        _leases[crawl.id] = _Lease(crawl)
    lease = _leases[crawl.id]
    if lease.expiry:
        lease.expiry.cancel()
    lease.users += 1
    try:
        await asyncio.shield(lease.started)
        yield lease
    finally:
        lease.users -= 1
        if not lease.users:
            lease.expiry = asyncio.create_task(_close_later(crawl))


async def _close_later(crawl: CrawlSetup) -> None:
    await asyncio.sleep(crawl.idle_limit_s)
    await close(crawl)
