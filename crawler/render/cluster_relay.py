"""The crawl's side of the requests that pages make on a cluster's workers. `cluster_worker` has the other side."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from crawler.errors import Error
from crawler.render import cluster_worker
from crawler.render.jobs import Resource, Send

_QUICK_ANSWER_S = 0.5


class ClusterRelay:
    def __init__(self, client: Any, crawl_id: str, origin: str, send: Send) -> None:
        """`client` is Dask's."""
        self._client = client
        self._crawl_id = crawl_id
        self._origin = origin
        self._send = send
        self._tasks: dict[str, asyncio.Task[None]] = {}
        client.subscribe_topic(cluster_worker.TOPIC, self._on_event)

    async def close(self) -> None:
        for task in (tasks := list(self._tasks.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _on_event(self, event: tuple[float, tuple[str, str, str, str]]) -> None:
        crawl_id, what, worker, request_id = event[1]
        if crawl_id == self._crawl_id and what == cluster_worker.ASKED:
            self._tasks[request_id] = asyncio.create_task(self._serve(worker, request_id))
            self._tasks[request_id].add_done_callback(lambda _: self._tasks.pop(request_id))
        elif task := self._tasks.get(request_id):
            task.cancel()

    async def _serve(self, worker: str, request_id: str) -> None:
        if not (request := await self._call(worker, cluster_worker.take_request, request_id)):
            return
        has_turn = asyncio.Event()
        reporting = asyncio.create_task(self._report_turn(has_turn, worker, request_id))
        answer: Resource | str
        try:
            # A worker is another machine, and must not reach through us into our own network.
            is_sites = request.url.startswith(self._origin + "/")
            answer = await self._send(request, has_turn.set) if is_sites else "it is not on the site"
        except Error as error:
            answer = str(error)
        finally:
            reporting.cancel()
        await self._call(worker, cluster_worker.deliver, request_id, cluster_worker.Sealed(answer))

    async def _report_turn(self, has_turn: asyncio.Event, worker: str, request_id: str) -> None:
        """The page needs to know only of a slow answer, so most requests are spared this call."""
        await has_turn.wait()
        await asyncio.sleep(_QUICK_ANSWER_S)
        await self._call(worker, cluster_worker.report_turn, request_id)

    async def _call(self, worker: str, function: Callable[..., object], *arguments: object) -> Any:
        """None if the worker is lost. Dask then gives its pages to another."""
        with suppress(OSError):
            results = await self._client.run(function, *arguments, workers=[worker], on_error="ignore")
            return results.get(worker)
        return None
