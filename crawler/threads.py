"""Keeping the event loop free during long steps."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


async def in_thread(step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Like asyncio.to_thread, but a cancellation waits for the step, which may be using the state or the files."""
    cancelled = threading.Event()

    def run() -> T:
        _cancelled.set(cancelled)
        return step(*args, **kwargs)

    running = asyncio.ensure_future(asyncio.to_thread(run))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancelled.set()
        ended = asyncio.gather(running, return_exceptions=True)
        while not ended.done():
            with suppress(asyncio.CancelledError):  # anyio, and so Starlette, cancels again at every await.
                await asyncio.shield(ended)
        raise


def interruptible(items: Iterable[T]) -> Iterator[T]:
    """Ends a step of `in_thread` between two items once it is cancelled."""
    cancelled = _cancelled.get()
    for item in items:
        if cancelled and cancelled.is_set():
            raise asyncio.CancelledError
        yield item
