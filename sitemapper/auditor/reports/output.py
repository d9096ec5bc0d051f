"""What the reports that are files have in common."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from crawler.errors import InputError
from sitemapper.auditor.report import Broken
from sitemapper.files import replacing

LinkingPages = Callable[[Broken], Iterable[tuple[str, str]]]
"""Every page that has a broken link, with the link's text. The finding itself holds only the first hundred."""


@contextmanager
def report_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A stream that replaces the file at `path` once the whole report is in it."""
    try:
        with replacing(path, encoding=encoding) as stream:
            yield stream
    except OSError as error:
        raise InputError(
            f"Could not write the report {path}: {error.strerror}. Name a file in a folder that this user may write to."
        ) from error
