"""What runs on a Dask worker's event loop: one browser for each crawl that sends it pages."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from crawler.errors import InputError, SiteError
from crawler.render.browser import Browser
from crawler.render.jobs import BrowserSetup, Rendered, RenderJob


@dataclass(frozen=True, slots=True)
class Crawl:
    """Comes with every page, so a worker that joins late needs nothing else.

    Dask logs the arguments of a task that fails, so here and in `Sealed` they show no credentials.
    """

    id: str
    setup: BrowserSetup = field(repr=False)
    idle_limit_s: float


@dataclass(frozen=True, slots=True)
class Sealed:
    job: RenderJob = field(repr=False)


class _Lease:
    """A browser that closes itself when idle, since a crawl that is killed says no goodbye."""

    def __init__(self, crawl: Crawl) -> None:
        self.warnings: dict[str, str] = {}
        self.browser = Browser(crawl.setup, self.warnings.setdefault)
        self.started = asyncio.create_task(self.browser.start())
        self.users = 0
        self.expiry: asyncio.Task[None] | None = None


_leases: dict[str, _Lease] = {}


async def start(crawl: Crawl) -> None:
    async with _lease(crawl):
        pass


async def render(crawl: Crawl, sealed: Sealed) -> tuple[Rendered, dict[str, str]]:
    """The page, and the browser's warnings by topic, which belong in the crawl's log."""
    try:
        async with _lease(crawl) as lease:
            return await lease.browser.render(sealed.job), dict(lease.warnings)
    except InputError as error:
        raise SiteError(f"A worker that joined the cluster cannot render. {error}") from None


async def close(crawl: Crawl) -> None:
    if lease := _leases.pop(crawl.id, None):
        await lease.browser.close()


@asynccontextmanager
async def _lease(crawl: Crawl) -> AsyncIterator[_Lease]:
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


async def _close_later(crawl: Crawl) -> None:
    await asyncio.sleep(crawl.idle_limit_s)
    await close(crawl)
