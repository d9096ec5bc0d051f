"""The standard streams, which cron, pipes and service managers may have closed."""

import errno
import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

from crawler.urls.spelling import printable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def open_missing_streams() -> None:
    """After `>&-`, the next file to be opened would become stdout, and the event loop aborts if that is one of its."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # A new file gets the lowest free number, which is that of the missing stream.
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, closefd=False))


def prepare_output(*, ends_with_reader: bool) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # Cron's locale may have no Persian.
    sys.stderr = _outliving_its_reader(sys.stderr)
    if not ends_with_reader:
        sys.stdout = _outliving_its_reader(sys.stdout)
    elif isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(write_through=False)  # PYTHONUNBUFFERED would cost a system call for each URL.


def settle_stdout() -> None:
    """Writes what is buffered or, failing that, drops it. Otherwise it would fail again when Python exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def is_reader_gone(error: OSError) -> bool:
    """As after `| head`."""
    return error.errno == (errno.EINVAL if sys.platform == "win32" else errno.EPIPE)


def check_stdout() -> None:
    """Raises, once, the error for which output was dropped, such as a full disk."""
    sys.stdout.flush()
    pipe = getattr(sys.stdout.buffer, "raw", None)
    if isinstance(pipe, _Pipe) and (error := pipe.error):
        pipe.error = None
        raise OSError(error.errno, error.strerror, "standard output")


class _Pipe(io.FileIO):
    error: OSError | None = None

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except OSError as error:
            if not is_reader_gone(error):
                self.error = error
            return memoryview(data).nbytes


def _outliving_its_reader(stream: TextIO) -> TextIO:
    """The same stream, but what cannot be written is dropped, so that the work goes on to its true exit code."""
    if stream.isatty():
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    by_line = bool(stream.line_buffering or getattr(stream, "write_through", False))  # As under PYTHONUNBUFFERED.
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=by_line)


def tell(message: str) -> None:
    """To stderr. Messages quote sites and files, so control characters are shown, not obeyed."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)
