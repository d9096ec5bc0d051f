"""The `Sitemap:` line of robots.txt, which is how every search engine can find the sitemap unasked."""

import codecs
import errno
import re
from collections.abc import Sequence
from pathlib import Path

from crawler.urls.robots import MAX_ROBOTS_BYTES
from crawler.urls.spelling import escape, identity, resolve, split_origin
from sitemapper.errors import AnnounceError
from sitemapper.files import WORLD_READABLE, replacing

_SITEMAP_LINE = re.compile(rb"\s*sitemap\s*:\s*([^\s#]+)", re.IGNORECASE)
_RULE_LINE = re.compile(r"\s*(?:user-agent|allow|disallow|sitemap)\s*:", re.IGNORECASE)
_LINE_END = re.compile(rb"\r\n|\r|\n")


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
        if _names(content[:MAX_ROBOTS_BYTES], sitemap_url):
            return False
        _rewrite(path, content, _with_line(content, line.encode()))
    except OSError as error:
        raise AnnounceError(
            f"Could not update {path}: {error.strerror}. Give --update-robots a file that this user may write, "
            f"or add the line `{line}` yourself."
        ) from error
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


def _with_line(content: bytes, line: bytes) -> bytes:
    """At the end or, if search engines would not read so far, at the top."""
    line_end = found[0] if (found := _LINE_END.search(content)) else b"\n"
    text = content.removeprefix(codecs.BOM_UTF8)
    longer = content + (b"" if text[-1:] in (b"", b"\r", b"\n") else line_end) + line + line_end
    return longer if len(longer) <= MAX_ROBOTS_BYTES else content.removesuffix(text) + line + line_end + text


def _rewrite(path: Path, old: bytes, new: bytes) -> None:
    try:
        with replacing(path, keep_owner=True) as stream:
            stream.buffer.write(new)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY) or not new.startswith(old):
            raise
        # Another user's file, one in a closed folder or one mounted into a container may be writable, yet cannot be
        # replaced by its like. One short append is the nearest thing to atomic.
        with path.open("ab") as file:
            file.write(new.removeprefix(old))
