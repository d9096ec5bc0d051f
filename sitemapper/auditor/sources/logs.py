"""URLs from access logs: the pages and documents that somebody asked for."""

import glob
import logging
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from urllib.parse import quote

from crawler.errors import InputError
from crawler.urls.spelling import printable
from sitemapper.auditor.sources.log_lines import LoggedRequest, LogParser
from sitemapper.auditor.sources.traffic import Traffic, may_be_a_page
from sitemapper.formats.read.streams import whole_lines
from sitemapper.notes import Tally
from sitemapper.url_lists.text_input import open_input

HELD_BYTES = 32 * 2**20  # Hits are summed until their URLs take this much.

_BYTES_PER_HELD_URL = 220  # Beside its characters.
_UNNAMED_HOSTS = ("", "-", "_")  # The last is nginx's catch-all.
_ABSOLUTE = re.compile(r"https?://([^/?]*)/?", re.IGNORECASE)
_PORT = re.compile(r"\.?(?::\d+)?$")
_NOT_PLAIN = re.compile(r"\\x([0-9A-Fa-f]{2})|\\(.)|[^!-~]+")
_C_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "v": "\v"}

log = logging.getLogger(__name__)


def read_log(
    path: Path, origin: str, hosts: Collection[str], on_gap: Callable[[], None] = lambda: None
) -> Iterator[tuple[str, Traffic]]:
    """The URLs that were served or not found in a log, a folder of logs or a glob. One may come more than once.

    Lines that name a host count only if it is among `hosts`, which are in lower case and have no port.
    `on_gap` is called if a file is no log that we can read, or if all requests are for other hosts.
    """
    held: dict[str, Traffic] = {}
    held_bytes, for_others, has_ours = 0, Tally[str](), False
    for request, count in _requests(path, on_gap):
        host, target = request.host, request.target
        if not target.startswith("/") and (absolute := _ABSOLUTE.match(target)):
            if host in _UNNAMED_HOSTS or _host_name(host) in hosts:
                host = absolute[1]
            target = "/" + target[absolute.end() :]
        if host not in hosts and host not in _UNNAMED_HOSTS and _host_name(host) not in hosts:
            for_others.add(host, count)
            continue
        has_ours = True
        if not may_be_a_page(target, request.status):
            continue
        url = origin + _NOT_PLAIN.sub(_escaped, target)
        if url not in held:
            held[url] = Traffic()
            held_bytes += len(url) + _BYTES_PER_HELD_URL
        held[url].add(request, count)
        if held_bytes > HELD_BYTES:
            yield from held.items()
            held.clear()
            held_bytes = 0
    yield from held.items()
    if for_others:
        name, other = printable(str(path)), printable(for_others.example[:100])
        if has_ours:
            log.info("%s: %d requests are for other hosts, such as %s.", name, for_others.count, other)
        else:
            ours = " or ".join(sorted(hosts))
            log.warning("%s: every request is for another host, such as %s, and none for %s.", name, other, ours)
            on_gap()


def _files(path: Path) -> list[Path]:
    if path.exists() and not path.is_dir():
        return [path]
    pattern = f"{glob.escape(str(path))}/**" if path.is_dir() else str(path)
    found = sorted(filter(Path.is_file, map(Path, glob.glob(pattern, recursive=True))))  # noqa: PTH207
    if files := list({file.resolve(): file for file in found}.values()):  # `current` may be a link to the latest.
        return files
    raise InputError(f"Found no file at {printable(str(path))}. Give an access log, a folder of them or a pattern.")


def _requests(path: Path, on_gap: Callable[[], None]) -> Iterator[tuple[LoggedRequest, int]]:
    junk, not_logs, has_log = Tally[str](), Tally[str](), False
    for log_file in _files(path):
        parser = LogParser()
        with open_input(log_file) as file:
            # Bytes that are not UTF-8 then look as Apache writes them.
            for lines in whole_lines(file.texts(errors="backslashreplace")):
                yield from parser.requests(lines)
        if parser.understood:
            has_log = True
            junk.add(f"line {parser.first_junk_line} of {file.name}", parser.junk.count)
        elif parser.junk:
            not_logs.add(file.name)
    if not_logs and not has_log:
        raise InputError(
            f"Found no access log line in {printable(str(path))}. Give a log in the common, combined or W3C format, an "
            "AWS load balancer's, or JSON lines with the method, URI and status, as plain text or gzipped."
        )
    if not_logs:
        log.warning("Skipped files that are not access logs (%d, such as %s).", not_logs.count, not_logs.example)
        on_gap()
    if junk:
        log.warning("Skipped lines in no known log format (%s in all, the first %s).", f"{junk.count:,}", junk.example)


def _host_name(host: str) -> str:
    return _PORT.sub("", host[:300].lower())


def _escaped(match: re.Match[str]) -> str:
    byte, character = match.groups()
    return f"%{byte.upper()}" if byte else quote(_C_ESCAPES.get(character, character) or match[0], safe="")
