"""The `Sitemap:` line of robots.txt, which is how every search engine can find the sitemap unasked."""

import codecs
import errno
import logging
import re
from collections.abc import Sequence
from pathlib import Path

from crawler.urls.spelling import escape, identity, resolve, split_origin
from sitemapper.errors import AnnounceError
from sitemapper.files import WORLD_READABLE, replacing

_SITEMAP_LINE = re.compile(rb"\s*sitemap\s*:\s*([^\s#]+)", re.IGNORECASE)
_RULE_LINE = re.compile(r"\s*(?:user-agent|allow|disallow|sitemap)\s*:", re.IGNORECASE)
_LINE_END = re.compile(rb"\r\n|\r|\n")
_BYTES_THAT_GOOGLE_READS = 500 * 1024

log = logging.getLogger(__name__)


def is_generated(path: Path, served: str, sitemap_urls: Sequence[str]) -> bool:
    """For when there is no file at `path`: whether the site makes its own robots.txt, as WordPress does.

    A new file would hide those rules. Raises AnnounceError unless they already name the sitemap.
    """
    lines = [line.encode() for line in served.removeprefix("\ufeff").splitlines() if _RULE_LINE.match(line)]
    if all(any(_names(line, url) for url in sitemap_urls) for line in lines):
        return False
    if missing := [url for url in sitemap_urls if not _names(b"\n".join(lines), url)]:
        raise AnnounceError(
            f"{path} does not exist, yet the site serves a robots.txt, and a new file would hide its rules. Add the "
            f"line `Sitemap: {missing[0]}` where the site makes its robots.txt, or save that as {path} and run again."
        )
    return True


def add_sitemap_line(path: Path, sitemap_url: str) -> bool:
    """Make the robots.txt at `path` name the sitemap, keeping all that it holds. True if the file changed."""
    line = f"Sitemap: {escape(sitemap_url)}"
    try:
        if not path.exists():
            with replacing(path, mode=WORLD_READABLE) as stream:
                stream.write(line + "\n")
            return True
        content = path.read_bytes()
        if b"\0" in content:
            raise AnnounceError(
                f"{path} is UTF-16 or not text, so search engines cannot read it. Save it as UTF-8 and run again."
            )
        if _names(content, sitemap_url):
            return False
        _extend(path, content, _as_last_line(content, line.encode()))
    except OSError as error:
        raise AnnounceError(
            f"Could not update {path}: {error.strerror}. Give --update-robots a file that this user may write, "
            f"or add the line `{line}` yourself."
        ) from error
    if len(content) + len(line) > _BYTES_THAT_GOOGLE_READS:
        log.warning("Google reads only the first 500 KiB of %s. Move the Sitemap line from its end to its top.", path)
    return True


def _names(content: bytes, sitemap_url: str) -> bool:
    lines = map(_SITEMAP_LINE.match, content.removeprefix(codecs.BOM_UTF8).splitlines())
    return _address(sitemap_url) in {_address(line[1].decode(errors="replace")) for line in lines if line}


def _address(url: str) -> str:
    """The same for every spelling of `url`."""
    if not (resolved := resolve(url)):
        return url
    origin, path = split_origin(resolved)
    return origin + identity(path)


def _as_last_line(content: bytes, line: bytes) -> bytes:
    line_end = found[0] if (found := _LINE_END.search(content)) else b"\n"
    last_line_is_open = content.removeprefix(codecs.BOM_UTF8)[-1:] not in (b"", b"\r", b"\n")
    return (line_end if last_line_is_open else b"") + line + line_end


def _extend(path: Path, content: bytes, addition: bytes) -> None:
    try:
        with replacing(path, keep_owner=True) as stream:
            stream.buffer.write(content + addition)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY):
            raise
        # Another user's file, one in a closed folder or one mounted into a container may be writable, yet cannot be
        # replaced by its like. One short append is the nearest thing to atomic.
        with path.open("ab") as file:
            file.write(addition)
