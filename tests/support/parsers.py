"""Parser processes that serve one crawl after another. Starting one takes longer than all the rest of a small crawl."""

import asyncio
import os
import threading

from crawler.engine.pool import ParserPool


class SharedParsers:
    """A real pool, on an event loop of its own."""

    def __init__(self):
        self._loop, self._pid = asyncio.new_event_loop(), os.getpid()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._pool = self._submit(self._start()).result()

    def _submit(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def _start(self):
        return ParserPool(1)

    def pool_for(self, workers):
        """A crawl that names its number of `workers`, or runs in a forked process, gets its own."""
        return ParserPool(workers) if workers or os.getpid() != self._pid else self

    async def parse(self, setup, source):
        return await asyncio.wrap_future(self._submit(self._pool.parse(setup, source)))

    async def close(self):
        """The crawl has ended, and the pool stays."""

    def end(self):
        self._submit(self._pool.close()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
