"""Running a subcommand: its messages, signals and exit code."""

import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from crawler import clock
from crawler.errors import Error, InputError
from sitemapper.cli.streams import check_stdout, is_reader_gone, prepare_output, settle_stdout, tell
from sitemapper.configuration import load_settings
from sitemapper.errors import Exit, ending_of
from sitemapper.settings import Settings

T = TypeVar("T")

_DESCRIPTORS_OF_A_LOOP = 16


class _Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def run_command(
    run: Callable[..., int], arguments: list[object], flags: dict[str, object], config: str | None, *, only_prints: bool
) -> int:
    prepare_output(ends_with_reader=only_prints)
    _on_signal(_raise_stopped)
    settings = Settings(json="json" in flags)  # For when the rest cannot be loaded.
    try:
        settings = load_settings(flags, config)
        _show_log(logging.ERROR if settings.quiet else logging.INFO if settings.verbose else logging.WARNING)
        code = run(settings, *arguments)
        check_stdout()
        return int(code)
    except Error as error:
        code, message = ending_of(error)
    except _Stopped as stop:
        code, message = stop.exit_code, "Interrupted. When run again, a crawl resumes and an audit starts over."
    except OSError as error:
        settle_stdout()
        if only_prints and is_reader_gone(error):
            return int(Exit.DONE)
        code, message = ending_of(error)
    tell(message if code >= Exit.INTERRUPTED else f"Error: {message}")
    if settings.json:
        print_failure(code, message, _site_of(settings))
    return int(code)


def print_failure(code: int, message: str, url: str | None) -> None:
    """On one line, so that it may also end a stream of JSON lines."""
    with suppress(OSError):
        print(json.dumps({"exit": code, "error": message, "url": url, "time": f"{clock.moment():%Y-%m-%dT%H:%M:%SZ}"}))
    settle_stdout()


def _site_of(settings: Settings) -> str | None:
    try:
        return settings.site_url
    except InputError:
        return None


def _show_log(level: int) -> None:
    # With a handler here, our libraries' own warnings no longer reach stderr.
    logging.getLogger().addHandler(logging.NullHandler())
    for package in ("crawler", "sitemapper"):
        logging.getLogger(package).setLevel(min(level, logging.WARNING))  # A quiet run keeps them for `status`.
        logging.getLogger(package).addHandler(_ToStderr(level))


def _on_signal(handler: Callable[[int, FrameType | None], object] | int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _raise_stopped(number: int, _: FrameType | None) -> None:
    raise _Stopped(number)


@contextmanager
def loading() -> Iterator[None]:
    """For a large import. What it makes lives until the end, so no garbage collection need ever look at it."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _check_descriptors() -> None:
    """An event loop that runs out of file descriptors while it starts ends in a traceback, so we run out first."""
    with ExitStack() as files:
        for _ in range(_DESCRIPTORS_OF_A_LOOP):
            files.enter_context(Path(os.devnull).open("rb"))


def run_async(job: Coroutine[Any, Any, T]) -> T:
    """A signal cancels the job, which saves its progress. A second one ends the process, which is safe too."""
    import asyncio

    received: list[int] = []

    async def until_signal() -> T:
        task, loop = asyncio.ensure_future(job), asyncio.get_running_loop()

        def cancel(number: int, _: FrameType | None) -> None:
            received.append(number)
            _on_signal(signal.SIG_DFL)
            loop.call_soon_threadsafe(task.cancel)

        _on_signal(cancel)
        try:
            return await task
        finally:
            _on_signal(_raise_stopped)

    if sys.platform == "win32":
        run = asyncio.run
    else:
        from uvloop import run
    try:
        _check_descriptors()
    except OSError:
        job.close()
        raise
    try:
        return run(until_signal())
    except asyncio.CancelledError:
        raise _Stopped(received[0]) from None
