"""A real Dask scheduler and its worker processes on loopback."""

import os
import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

needs_dask = pytest.mark.skipif(not find_spec("distributed"), reason="needs the `cluster` extra")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class LocalDask:
    """`settings` are environment variables, for every process or for one worker."""

    def __init__(self, folder, workers=2, scheme="tcp", settings=None):
        self.address = f"{scheme}://127.0.0.1:{free_port()}"
        self.workers = []
        self._folder = folder
        self._settings = settings or {}
        self._processes = []
        self._first_workers = workers

    def __enter__(self):
        try:
            self.scheduler = self._start("scheduler", "--host", self.address, "--port", self.address.split(":")[2])
            self._await_log("Scheduler at", 1)
            self.add_workers(self._first_workers)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    @property
    def log(self):
        return (self._folder / "dask.log").read_text()

    def add_workers(self, count, settings=None):
        options = ["--host", "127.0.0.1", "--nthreads", "2", "--no-nanny", "--local-directory", self._folder]
        self.workers += [self._start("worker", self.address, *options, settings=settings) for _ in range(count)]
        self._await_log("Registered to", len(self.workers))

    def _start(self, *arguments, settings=None):
        command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self._folder / "dask.log").open("a") as log:
            environment = os.environ | self._settings | (settings or {})
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self._folder, env=environment)
        self._processes.append(process)
        return process

    def _await_log(self, text, times):
        deadline = time.monotonic() + 60
        while self.log.count(text) < times:
            assert time.monotonic() < deadline, self.log
            time.sleep(0.05)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler with two workers."""
    with LocalDask(tmp_path) as running:
        yield running
