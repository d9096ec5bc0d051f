"""Parser processes that serve one crawl after another. Starting one takes longer than all the rest of a small crawl."""

import asyncio
import os
from contextvars import copy_context

import uvloop

from crawler.engine.pool import ParserPool


class SharedParsers:
    """A real pool, and the event loop that it lives on, which is of the kind that the command uses."""

    def __init__(self):
        self._runner, self._pid = asyncio.Runner(loop_factory=uvloop.new_event_loop), os.getpid()
        self._pool = self.run(self._start())

    async def _start(self):
        return ParserPool(1)

    def run(self, coroutine):
        if os.getpid() != self._pid:
            return asyncio.run(coroutine)
        return self._runner.run(coroutine, context=copy_context())

    def pool_for(self, workers):
        """A crawl that names its number of `workers`, or runs on another loop, gets its own."""
        return ParserPool(workers) if workers or asyncio.get_running_loop() is not self._runner.get_loop() else self

    def parse(self, setup, source):
        return self._pool.parse(setup, source)

    async def close(self):
        """The crawl has ended, and the pool stays."""

    def end(self):
        self.run(self._pool.close())
        self._runner.close()
