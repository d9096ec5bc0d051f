"""Running a command for its wall time, and for the peak memory of all its processes."""

import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SITEMAPPER = str(Path(sys.executable).with_name("sitemapper"))
LIMIT_S = 3600


@dataclass
class Run:
    seconds: float
    mib: float | None
    start_of_output: str
    cpu_seconds: float


def _cpu_seconds():
    """Of the processes that have ended, and of theirs."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*command, cwd=None, memory=False, exits=(0,)):
    """Reading PSS costs the command time, so it is done only where memory is asked for, twice a second."""
    peaks, done = [0], threading.Event()

    def watch(process):
        while not done.wait(0.5):
            with suppress(psutil.Error):
                peaks.append(sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))

    with tempfile.TemporaryFile("w+") as output:
        started, cpu_before = time.perf_counter(), _cpu_seconds()
        with psutil.Popen(list(map(str, command)), cwd=cwd, stdout=output) as process:
            if memory:
                threading.Thread(target=watch, args=(process,)).start()
            limit = threading.Timer(LIMIT_S, process.kill)
            limit.start()
            try:
                _, seconds = process.communicate(), time.perf_counter() - started
            finally:
                limit.cancel()
                done.set()
        if process.returncode not in exits:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Run(seconds, max(peaks) / 2**20 if memory else None, output.read(1 << 20), _cpu_seconds() - cpu_before)
