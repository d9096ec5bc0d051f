"""A built site on disk, answering as a static host would."""

import mimetypes
import os
from pathlib import Path
from urllib.parse import unquote

from multidict import CIMultiDict, CIMultiDictProxy

from crawler.errors import InputError
from crawler.fetch.diagnosis import raise_if_out_of_descriptors
from crawler.fetch.media_types import SNIFFED_BYTES, sniff
from crawler.fetch.reply import Reply
from crawler.fetch.request import Request
from crawler.reasons import Reason
from crawler.urls.spelling import split_origin

_INDEX_NAMES = ("index.html", "index.htm")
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

    def serves(self, url: str) -> bool:
        return url.startswith(self._origin + "/")

    def answer(self, request: Request) -> Reply:
        location, mark, query = split_origin(request.url)[1].partition("?")
        path = unquote(location, errors="surrogateescape")
        if not (path + "/").startswith(self._base):
            return _reply(request.url, 404, reason=Reason.NOT_FOUND)
        name = path[len(self._base) :]
        names = [name + index for index in _INDEX_NAMES] if path.endswith("/") else [name, name + ".html"]
        for candidate in names:
            if file := self._file(candidate):
                return self._read(file, Path(candidate).suffix.lower(), request)
        if not path.endswith("/") and any(self._file(f"{name}/{index}") for index in _INDEX_NAMES):
            target = f"{self._origin}{location}/{mark}{query}"
            return _reply(request.url, 301, reason=Reason.REDIRECT, location=target)
        return _reply(request.url, 404, reason=Reason.NOT_FOUND)

    def _file(self, name: str) -> Path | None:
        """None also for a file outside the folder, whether `..` or a symbolic link leads there."""
        try:
            file = Path(os.path.realpath(f"{self._root}/{name}"))
            return file if file.is_relative_to(self._root) and file.is_file() else None
        except (OSError, ValueError):  # The name is too long, or holds a NUL.
            return None

    def _read(self, file: Path, suffix: str, request: Request) -> Reply:
        reply = Reply(request.url, 200)
        try:
            with file.open("rb") as stream:
                size = os.fstat(stream.fileno()).st_size
                # A page may be saved with no suffix, or as `v1.2`.
                reply.media_type = self._types.get(suffix) or sniff(stream.read(SNIFFED_BYTES))
                if reply.is_html or request.into or request.is_from_browser:
                    stream.seek(0)
                    reply.body, reply.is_cut_short = stream.read(min(size, request.max_bytes)), size > request.max_bytes
        except OSError as error:
            raise_if_out_of_descriptors(error)
            advice = f"Check that this user may read the files in {self._name}."
            return Reply(request.url, reason=Reason.UNREADABLE, detail=error.strerror, advice=advice, is_final=True)
        # The size is how the crawl notices that a document, which it does not read, was edited.
        reply.headers = CIMultiDictProxy(CIMultiDict({"Content-Type": reply.media_type, "Content-Length": str(size)}))
        reply.is_whole = not reply.is_cut_short
        if request.into:
            request.into.write(reply.body)
            reply.body = b""
        return reply


def _reply(url: str, status: int, reason: Reason, location: str | None = None) -> Reply:
    headers = CIMultiDictProxy(CIMultiDict({"Location": location})) if location else None
    return Reply(url, status, headers, reason=reason, detail=f"HTTP {status}", location=location)
