"""The live progress line, shown only on a terminal."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sitemapper.settings import Settings

if TYPE_CHECKING:
    from crawler.engine.crawl import Progress


@contextmanager
def progress_line(settings: Settings) -> Iterator[Callable[["Progress"], None] | None]:
    if settings.quiet or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    spinner = Spinner("dots" if sys.stderr.encoding == "utf-8" else "line", "Starting")
    recent: deque[tuple[float, int]] = deque(maxlen=25)

    def show(progress: "Progress") -> None:
        recent.append((time.monotonic(), progress.done))
        (since, done_then), (now, _) = recent[0], recent[-1]
        rate = (progress.done - done_then) / (now - since) if now > since else 0
        spinner.update(
            text=f"{progress.done:,} done, {progress.queued:,} queued, {rate:,.0f}/s, {progress.errors:,} errors"
        )

    console = Console(stderr=True, soft_wrap=True, highlight=False)
    with Live(spinner, console=console, transient=True, refresh_per_second=5, redirect_stdout=sys.stdout.isatty()):
        yield show
