"""A built site on disk, answering as a static host would."""

import mimetypes
import os
import re
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import webencodings
from msgspec.structs import replace
from multidict import CIMultiDict, CIMultiDictProxy

from crawler.errors import InputError
from crawler.fetch import host_rules
from crawler.fetch.diagnosis import raise_if_out_of_descriptors
from crawler.fetch.media_types import SNIFFED_BYTES, sniff
from crawler.fetch.reply import Reply, Request
from crawler.reasons import Reason, reason_for_status
from crawler.urls.spelling import resolve, split_origin

_INDEX_NAMES = ("index.html", "index.htm")
_RELATIVE = re.compile(r"\s*+(?![a-z][a-z0-9+.-]*:)[^/#?]", re.IGNORECASE)
_OFFICE, _OPEN_DOCUMENT = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
# Python's own table lacks these. The machine's table is not used, so that a laptop and CI give the same sitemap.
_MORE_TYPES = {
    ".docx": _OFFICE + "wordprocessingml.document",
    ".xlsx": _OFFICE + "spreadsheetml.sheet",
    ".pptx": _OFFICE + "presentationml.presentation",
    ".odt": _OPEN_DOCUMENT + "text",
    ".ods": _OPEN_DOCUMENT + "spreadsheet",
    ".odp": _OPEN_DOCUMENT + "presentation",
    ".rtf": "application/rtf",
    ".xhtml": "application/xhtml+xml",
}


class _Host(Enum):
    """Hosts differ on the addresses at which they serve `a.html` and `b/index.html`."""

    PRETTY_URLS = auto()  # Netlify or Cloudflare. Only /a and /b/ are served by both.
    GITHUB = auto()  # /a, /a.html, /b/ and /b/index.html.
    UNKNOWN = auto()  # Perhaps also /a/ and /b.


class _Found(NamedTuple):
    file: Path
    name: str  # In the folder, before symbolic links are followed.
    usual: str  # The spelling that most hosts serve: `a` for a.html, `b/` for b/index.html.


class SiteFolder:
    """Answers carry no Last-Modified, since every build writes every file anew."""

    def __init__(self, path: Path, public_url: str) -> None:
        """`public_url` is the address of the folder itself, and ends with a slash."""
        self._name = path
        self._root = Path(os.path.realpath(path))
        self._origin, base = split_origin(public_url)
        self._base = unquote(base)
        self._types = mimetypes.MimeTypes().types_map[True] | _MORE_TYPES
        if not self._root.is_dir():
            raise InputError(f"There is no folder {path}. Build the site first, and name the folder that it is in.")
        if not any(self._file(name) for name in _INDEX_NAMES):
            raise InputError(f"{path} has no index.html to start from. Name the folder that the build writes.")
        self._redirects = host_rules.read_redirects(self._text_of("_redirects"))
        self._forced = [rule for rule in self._redirects if rule.is_forced]
        self._headers = host_rules.read_headers(self._text_of("_headers"))
        if self._file("_redirects") or self._file("_headers"):
            self._host = _Host.PRETTY_URLS
        else:
            self._host = _Host.GITHUB if self._file("CNAME") or self._file(".nojekyll") else _Host.UNKNOWN

    def _text_of(self, name: str) -> str:
        try:
            return webencodings.decode(file.read_bytes(), "utf-8")[0] if (file := self._file(name)) else ""
        except OSError as error:
            raise InputError(f"Cannot read {self._name / name}: {error.strerror}. Let this user read it.") from None

    def serves(self, url: str) -> bool:
        return url.startswith(self._origin + "/")

    def answer(self, request: Request) -> Reply:
        url, mark, query = request.url.partition("?")
        found = self._find(url)
        for address, status in host_rules.redirects_for(url, self._forced if found else self._redirects):
            if status >= 400:
                return replace(_reply(request.url, status), is_final=True)
            if not (target := resolve(address, url)) or target == url:
                continue
            if status >= 300:
                return _reply(request.url, status, target if "?" in target else target + mark + query)
            found = self._find(target.partition("?")[0])
            return self._read(found, request) if found else _reply(request.url, 404)
        if not found:
            return _reply(request.url, 404)
        if self._is_served_at(url, found):
            return self._read(found, request)
        if self._host is _Host.GITHUB and url.endswith("/"):
            return _reply(request.url, 404)
        return _reply(request.url, 301, self._url_of(found.usual) + mark + query)

    def _name_at(self, url: str) -> str | None:
        path = unquote(split_origin(url)[1], errors="surrogateescape")
        return path[len(self._base) :] if self.serves(url) and (path + "/").startswith(self._base) else None

    def _url_of(self, name: str) -> str:
        return self._origin + quote(self._base + name, safe="/!$&'()+,;=:@", errors="surrogateescape")

    def _find(self, url: str) -> _Found | None:
        """The file that some host would serve at `url`, or redirect to."""
        if (asked := self._name_at(url)) is None:
            return None
        stem = asked.removesuffix("/")
        indexes = [f"{stem}/{index}".removeprefix("/") for index in _INDEX_NAMES]
        for name in [*indexes, stem + ".html"] if url.endswith("/") else [asked, asked + ".html", *indexes]:
            if file := self._file(name):
                folder, slash, last = name.rpartition("/")
                return _Found(file, name, folder + slash if last in _INDEX_NAMES else name.removesuffix(".html"))
        return None

    def _is_served_at(self, url: str, found: _Found) -> bool:
        asked = self._name_at(url)
        if not asked and not url.endswith("/"):  # The folder itself, without its slash.
            return False
        if asked == found.usual or (asked == found.name and not self._hides_name(found)):
            return True
        from selectolax.lexbor import LexborHTMLParser  # A crawl over HTTP needs it only in the parser processes.

        try:
            tree = LexborHTMLParser(found.file.read_bytes(), encoding=True)
        except OSError:
            return True  # Reading it will name the cause.
        canonical = tree.css_first('link[rel~="canonical" i][href]')
        own = canonical and resolve(canonical.attrs.sget("href"), self._url_of(found.name))
        if own and self._name_at(own.partition("?")[0]) == asked:
            return True
        # One folder higher or lower, a relative link would lead somewhere else.
        hrefs = (link.attrs.sget("href") for link in tree.css("a[href], link[href]"))
        return self._host is _Host.UNKNOWN and not any(map(_RELATIVE.match, hrefs))

    def _hides_name(self, found: _Found) -> bool:
        """Whether the host sends a request for the file's own name on to the usual spelling."""
        if self._host is not _Host.PRETTY_URLS:
            return False
        there = self._find(self._url_of(found.usual))
        return there is not None and there.name == found.name

    def _file(self, name: str) -> Path | None:
        """None also for a file outside the folder, whether `..` or a symbolic link leads there."""
        try:
            file = Path(os.path.realpath(f"{self._root}/{name}"))
            return file if file.is_relative_to(self._root) and file.is_file() else None
        except (OSError, ValueError):  # The name is too long, or holds a NUL.
            return None

    def _read(self, found: _Found, request: Request) -> Reply:
        reply = Reply(request.url, 200)
        try:
            with found.file.open("rb") as stream:
                size = os.fstat(stream.fileno()).st_size
                # A page may be saved with no suffix, or as `v1.2`.
                reply.media_type = self._types.get(Path(found.name).suffix.lower()) or sniff(stream.read(SNIFFED_BYTES))
                if reply.is_html or request.into or request.is_from_browser:
                    stream.seek(0)
                    reply.body, reply.is_cut_short = stream.read(min(size, request.max_bytes)), size > request.max_bytes
        except OSError as error:
            raise_if_out_of_descriptors(error)
            advice = f"Check that this user may read the files in {self._name}."
            return Reply(request.url, reason=Reason.UNREADABLE, detail=error.strerror, advice=advice, is_final=True)
        headers = host_rules.headers_for([request.url.partition("?")[0], self._url_of(found.name)], self._headers)
        # The size is how the crawler notices that a document, which it does not read, was edited.
        headers.update({"Content-Type": reply.media_type, "Content-Length": str(size)})
        reply.headers = CIMultiDictProxy(headers)
        reply.is_whole = not reply.is_cut_short
        if request.into:
            request.into.write(reply.body)
            reply.body = b""
        return reply


def _reply(url: str, status: int, location: str | None = None) -> Reply:
    headers = CIMultiDictProxy(CIMultiDict({"Location": location} if location else {}))
    reason = Reason.REDIRECT if location else reason_for_status(status)
    return Reply(url, status, headers, reason=reason, detail=f"HTTP {status}", location=location)
