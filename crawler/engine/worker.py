"""A parser process: framed sources on stdin, framed results on stdout, until stdin closes."""

import faulthandler
import gc
import signal
import struct
import sys

import msgspec

from crawler.page.facts import Content, Parsed, ParserSetup, Source

FRAME = struct.Struct("<I")
_MAX_MEMORY_BYTES = 2 << 30

Request = tuple[ParserSetup | None, Source]  # A setup holds until the next one.
Result = Parsed | Content | str | None  # The page, why it cannot be read, or the greeting of a new worker.


def frame(message: object) -> bytearray:
    buffer = bytearray(FRAME.size)
    _ENCODER.encode_into(message, buffer, FRAME.size)
    FRAME.pack_into(buffer, 0, len(buffer) - FRAME.size)
    return buffer


_ENCODER = msgspec.msgpack.Encoder()


def main() -> None:
    from crawler.page.parse import PageParser  # The parent imports this module too, and needs no parser.

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _limit_memory()
    gc.freeze()
    gc.set_threshold(20_000)  # A page makes thousands of short-lived objects and no cycles.
    decoder = msgspec.msgpack.Decoder(Request)
    read, out = sys.stdin.buffer.read, sys.stdout.buffer
    result: Result = None
    while True:
        out.write(frame(result))
        out.flush()
        if not (head := read(FRAME.size)):
            return
        setup, source = decoder.decode(read(FRAME.unpack(head)[0]))
        if setup:
            parser, timeout_s = PageParser(setup), setup.timeout_s
        _end_after(timeout_s)
        try:
            result = parser.parse(source)
        except Exception as error:  # One page must not stop the crawl.
            result = f"the parser failed with {type(error).__name__}"
        _end_after(0)


def _end_after(seconds: float) -> None:
    """Ends the process even inside C code, and even if its parent is gone. Zero calls that off."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _limit_memory() -> None:
    """A small page of misnested tags can build a tree of many gigabytes."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or soft > _MAX_MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY_BYTES, hard))
