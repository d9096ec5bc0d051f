"""Running a subcommand: its messages, signals and exit code."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from types import FrameType
from typing import Any, TypeVar

from crawler.errors import Error
from crawler.urls.spelling import printable
from sitemapper.exits import Exit, exit_for
from sitemapper.settings import Settings

T = TypeVar("T")


class _Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def tell(message: str) -> None:
    """To stderr. Messages quote sites and files, so control characters are shown, not obeyed."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def run_command(load: Callable[[], Settings], run: Callable[..., int], arguments: Sequence[object]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # Cron's locale may have no Persian.
    _on_signal(_raise_stopped)
    try:
        settings = load()
        _show_log(logging.ERROR if settings.quiet else logging.INFO if settings.verbose else logging.WARNING)
        code = run(settings, *arguments)
        sys.stdout.flush()
        return int(code)
    except Error as error:
        tell(f"Error: {error}")
        return exit_for(error)
    except _Stopped as stop:
        tell("Interrupted. Nothing is lost; a crawl resumes when it is run again.")
        return stop.exit_code
    except OSError as error:
        # What is still buffered would fail again when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # As with `| head`.
            return int(Exit.DONE)
        tell(f"Error: {error}. Check the free space and this user's permissions.")
        return int(Exit.NOT_PUBLISHED)


def _show_log(level: int) -> None:
    # With a handler here, our libraries' own warnings no longer reach stderr.
    logging.getLogger().addHandler(logging.NullHandler())
    for package in ("crawler", "sitemapper"):
        logging.getLogger(package).setLevel(level)
        logging.getLogger(package).addHandler(_ToStderr())


def _on_signal(handler: Callable[[int, FrameType | None], object] | int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _raise_stopped(number: int, _: FrameType | None) -> None:
    raise _Stopped(number)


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
        return run(until_signal())
    except asyncio.CancelledError:
        raise _Stopped(received[0]) from None
