"""The parser processes. One that hangs or dies costs the page that it was on, and is replaced.

They are plain subprocesses, not multiprocessing's: that would run an unguarded script again in each of them,
and cannot replace one worker alone.
"""

import asyncio
import errno
import os
import subprocess
import sys
import time
from collections import deque
from typing import cast

import msgspec

from crawler.engine.worker import FRAME, Result, frame
from crawler.errors import SiteError
from crawler.fetch.diagnosis import raise_if_out_of_descriptors
from crawler.page.facts import Content, Parsed, ParserSetup, Source

_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from crawler.engine.worker import main; main()"
# glibc would hand each page's tree back to the system and fault it in again, which doubles the cost of a parse.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(16 << 20)}
_BACKLOG_FOR_ANOTHER_WORKER = 4
_DECODER = msgspec.msgpack.Decoder(Result)


class _Died(msgspec.Struct):
    """The worker ended before it answered."""

    was_ready: bool
    spent_s: float | None  # On this page; None if it was still waiting.
    start_error: Exception | None


class _Worker(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.jobs: deque[asyncio.Future[Parsed | Content | str | _Died]] = deque()
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._setup: ParserSetup | None = None
        self._unsent: list[bytearray] = []
        self._received = bytearray()
        self.is_ready = False
        self._busy_since = 0.0
        self._process: asyncio.SubprocessTransport | None = None
        self._starting = asyncio.create_task(self._start())

    async def _start(self) -> None:
        command = sys.executable, "-c", _BOOT, *sys.path
        try:
            self._process, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *command, stderr=subprocess.DEVNULL, env=_KEEP_FREED_MEMORY | dict(os.environ)
            )
        except OSError as error:
            # Where uvloop cannot make the pipes, it gives -1 in place of the error's number.
            self.connection_lost(OSError(errno.EMFILE, "no pipes") if error.errno == -1 else error)
        self._send()

    def submit(self, setup: ParserSetup, source: Source) -> asyncio.Future[Parsed | Content | str | _Died]:
        loop = asyncio.get_running_loop()
        if not self.jobs:
            self._busy_since = time.monotonic()
        if not self._unsent:
            loop.call_soon(self._send)  # One write for all the pages of this turn of the loop.
        self._unsent.append(frame((None if setup is self._setup else setup, source)))
        self._setup = setup
        self.jobs.append(loop.create_future())
        return self.jobs[-1]

    def _send(self) -> None:
        stdin = self._process and cast(asyncio.WriteTransport | None, self._process.get_pipe_transport(0))
        if stdin and self._unsent and not stdin.is_closing():
            stdin.writelines(self._unsent)
            self._unsent = []

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        received, start = self._received, 0
        received += data
        while len(received) - start >= FRAME.size:
            end = start + FRAME.size + FRAME.unpack_from(received, start)[0]
            if end > len(received):
                break
            result = _DECODER.decode(received[start + FRAME.size : end])
            start, self.is_ready, self._busy_since = end, True, time.monotonic()
            if result is not None and not (job := self.jobs.popleft()).cancelled():
                job.set_result(result)
        del received[:start]

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set_result(None)
        for position, job in enumerate(self.jobs):
            if not job.cancelled():
                job.set_result(_Died(self.is_ready, None if position else time.monotonic() - self._busy_since, exc))
        if self._process:
            self._process.close()

    async def close(self) -> None:
        await self._starting
        if self._process:
            self._process.close()  # This kills it.
        await self.ended


class ParserPool:
    def __init__(self, size: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = size or min(cores, 4)
        self._workers = [_Worker()]  # It starts up while robots.txt is fetched. Others join under load.

    async def parse(self, setup: ParserSetup, source: Source) -> Parsed | Content | str:
        """The page, or why it cannot be read."""
        strikes = failed_starts = 0
        while True:
            result = await self._least_busy().submit(setup, source)
            if not isinstance(result, _Died):
                return result
            if not result.was_ready:
                failed_starts += 1
                if failed_starts == 3:
                    if result.start_error:
                        raise_if_out_of_descriptors(result.start_error)
                    raise SiteError(
                        f"A parser process ({sys.executable}) would not start. "
                        "Check that the machine has memory to spare and that the installation is complete."
                    )
            elif result.spent_s is not None:
                if result.spent_s > 0.9 * setup.timeout_s:
                    return f"parsing took more than {setup.timeout_s:g} s"
                strikes += 1  # Something else may have ended the worker, so the page gets another.
                if strikes == 2:
                    return "the parser process died on it"

    def _least_busy(self) -> _Worker:
        self._workers = [worker for worker in self._workers if not worker.ended.done()] or [_Worker()]
        # Starting takes as long as a hundred pages do, so a new worker gets none until it is ready.
        best = min(self._workers, key=lambda worker: (not worker.is_ready, len(worker.jobs)))
        has_room = len(self._workers) < self._size and self._workers[-1].is_ready
        if has_room and len(best.jobs) >= _BACKLOG_FOR_ANOTHER_WORKER:
            self._workers.append(_Worker())
        return best

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))
