"""Rendering on a Dask cluster, one browser a worker. Scheduling and recovery from a lost worker are Dask's."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError as TaskCancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from crawler.errors import Error, InputError, SiteError
from crawler.extras import install_command
from crawler.render import cluster_worker
from crawler.render.jobs import BrowserSetup, Rendered, RenderJob, Resource, Send, warn_once_a_topic

_CLOSING_LIMIT_S = 10.0
_QUICK_ANSWER_S = 0.5
_SAME_VERSION = "Install the same version of sitemapper, with its `cluster` extra, on the scheduler and every worker."


@dataclass(frozen=True, slots=True)
class TimeLimits:
    connect_s: float = 10.0
    no_workers_s: float = 30.0  # Time for a worker to be restarted.
    idle_s: float = 15.0  # Then a worker closes its browser.


_USUAL_LIMITS = TimeLimits()


def check_is_private(address: str) -> None:
    """For a crawl with credentials, whose pages and cookies would travel to the scheduler."""
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.scheme == "tls" or parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback:
            return
    raise InputError(
        f"--cluster {address} is not encrypted, so your credentials and the pages behind them would cross the network "
        "in the clear. Turn on Dask's TLS and give a tls:// address, or use a scheduler on this machine."
    )


class Cluster:
    """It stands in for a `Browser`. TLS comes from Dask's own configuration."""

    def __init__(self, address: str, setup: BrowserSetup, send: Send, limits: TimeLimits = _USUAL_LIMITS) -> None:
        self._address = address
        self._limits = limits
        # We fetch only the site's URLs for a worker, so its browser reaches other hosts by itself in any case.
        self._crawl = cluster_worker.CrawlSetup(uuid4().hex, replace(setup, has_ca_bundle=False), limits.idle_s)
        self._warn = warn_once_a_topic()
        self._send = send
        self._client: Any = None
        self._relayed: dict[str, asyncio.Task[None]] = {}  # The requests that the workers' pages are making.
        self._has_browsers = False

    async def start(self) -> None:
        if not find_spec("distributed"):
            raise InputError(f"--cluster needs Dask. Install it with `{install_command('distributed')}`.")
        try:
            await self._connect()
            self._client.subscribe_topic(cluster_worker.TOPIC, self._on_event)
            await self._open_browsers()
        except BaseException:
            await self.close()
            raise

    async def render(self, job: RenderJob) -> Rendered:
        from distributed import KilledWorker

        try:
            rendered, warnings = await self._submit(cluster_worker.render, self._crawl, cluster_worker.Sealed(job))
        except KilledWorker:
            return Rendered(failure="the workers that rendered it died")
        for topic, message in warnings.items():
            self._warn(topic, message)
        assert isinstance(rendered, Rendered)
        return rendered

    async def close(self) -> None:
        for task in (tasks := list(self._relayed.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        client, self._client = self._client, None
        if client is None:
            return
        if self._has_browsers and client.status == "running":
            with suppress(OSError):  # A worker that we cannot tell closes its browser when it has been idle.
                closing = client.run(cluster_worker.close, self._crawl, on_error="ignore")
                await asyncio.wait_for(closing, _CLOSING_LIMIT_S)
        await client.close()

    async def _connect(self) -> None:
        from distributed import Client

        try:
            self._client = Client(  # type: ignore[no-untyped-call]
                self._address, asynchronous=True, set_as_default=False, timeout=self._limits.connect_s
            )
            await self._client
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler could be reached at {self._address} ({error}). Check the address, that "
                "`dask scheduler` runs there and, for tls://, the certificates in Dask's configuration."
            ) from None

    async def _open_browsers(self) -> None:
        if not await self._has_workers(self._limits.connect_s):
            raise InputError(self._no_workers())
        self._has_browsers = True
        outcomes = await self._client.run(cluster_worker.start, self._crawl, on_error="return")
        for worker, error in outcomes.items():
            if isinstance(error, InputError):
                raise InputError(f"The worker {worker} cannot render. {error}")
            if error:
                raise InputError(f"The worker {worker} cannot render ({error}). {_SAME_VERSION}")
        try:
            await self._submit(cluster_worker.start, self._crawl)  # The scheduler too must be able to read a task.
        except SiteError as error:
            raise InputError(str(error)) from None

    async def _submit(self, *call: object) -> Any:
        lost = SiteError(f"The scheduler at {self._address} was lost. Start it, then run again to resume.")
        if self._client.status != "running":
            raise lost
        future = self._client.submit(*call, key=f"render-{uuid4().hex}")
        result = asyncio.ensure_future(future.result())
        try:
            # Dask would keep the task for ever, in the hope of a worker.
            while not (await asyncio.wait([result], timeout=self._limits.connect_s))[0]:
                if not await self._has_workers(self._limits.no_workers_s):
                    raise SiteError(self._no_workers())
            return result.result()
        except (OSError, TaskCancelledError):
            raise lost from None
        except (RuntimeError, ImportError) as error:
            raise SiteError(f"The cluster cannot run a render ({type(error).__name__}). {_SAME_VERSION}") from None
        finally:
            result.cancel()
            future.release()

    async def _has_workers(self, limit_s: float) -> bool:
        with suppress(TimeoutError):
            await self._client.wait_for_workers(1, timeout=limit_s)
            return True
        return False

    def _no_workers(self) -> str:
        return f"The cluster at {self._address} has no workers. Start one with `dask worker {self._address}`."

    def _on_event(self, event: tuple[float, tuple[str, str, str, str]]) -> None:
        crawl_id, what, worker, request_id = event[1]
        if crawl_id == self._crawl.id and what == cluster_worker.ASKED:
            self._relayed[request_id] = asyncio.create_task(self._relay(worker, request_id))
            self._relayed[request_id].add_done_callback(lambda _: self._relayed.pop(request_id))
        elif task := self._relayed.get(request_id):
            task.cancel()

    async def _relay(self, worker: str, request_id: str) -> None:
        """Makes a request for a worker's page. `cluster_worker` has the other side."""
        client, has_turn = self._client, asyncio.Event()

        async def call(function: Callable[..., object], *arguments: object) -> Any:
            """None if the worker is lost. Dask then gives its pages to another."""
            with suppress(OSError):
                results = await client.run(function, request_id, *arguments, workers=[worker], on_error="ignore")
                return results.get(worker)
            return None

        async def report_turn() -> None:
            """The page needs to know only of a slow answer, so most requests are spared this call."""
            await has_turn.wait()
            await asyncio.sleep(_QUICK_ANSWER_S)
            await call(cluster_worker.report_turn)

        if not client or not (request := await call(cluster_worker.take_request)):
            return
        reporting = asyncio.create_task(report_turn())
        answer: Resource | str
        try:
            # A worker is another machine, and must not reach through us into our own network.
            is_sites = request.url.startswith(self._crawl.setup.origin + "/")
            answer = await self._send(request, has_turn.set) if is_sites else "it is not on the site"
        except Error as error:
            answer = str(error)
        finally:
            reporting.cancel()
        await call(cluster_worker.deliver, cluster_worker.Sealed(answer))
