"""Why nothing was read, published or announced, and the exit code that says so."""

import errno
import sqlite3
from enum import IntEnum

from crawler.errors import Error, InputError, SiteError


class AbsentError(SiteError):
    """The site says that it has no such file."""


class UnavailableError(SiteError):
    """The site cannot give a file just now."""


class PublishError(Error):
    """The guard refused, a file is somebody else's, or a write failed."""


class BusyError(Error):
    """Another run holds the state or the output folder."""


class AnnounceError(Error):
    """A search engine could not be told, or robots.txt could not be updated."""


class Exit(IntEnum):
    DONE = 0
    FINDINGS = 1
    BAD_INPUT = 2
    NOT_CRAWLED = 3
    NOT_PUBLISHED = 4
    BUSY = 5
    NOT_ANNOUNCED = 6
    INTERRUPTED = 130
    TERMINATED = 143


_EXITS = {
    InputError: Exit.BAD_INPUT,
    SiteError: Exit.NOT_CRAWLED,
    PublishError: Exit.NOT_PUBLISHED,
    BusyError: Exit.BUSY,
    AnnounceError: Exit.NOT_ANNOUNCED,
}


def ending_of(error: Error | OSError | sqlite3.Error) -> tuple[Exit, str]:
    """The exit code and the message."""
    for kind, code in _EXITS.items():
        if isinstance(error, kind):
            return code, str(error)
    return Exit.NOT_PUBLISHED, f"{error}. {remedy_for(error)}"


def remedy_for(error: Exception) -> str:
    """What to do about a file that could not be opened, read or written."""
    more_files = "the limit on open files (ulimit -n), or lower --concurrency and --workers."
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return f"Raise {more_files}"
    if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CANTOPEN:  # SQLite does not say why.
        return f"Check this user's permissions. If they are right, raise {more_files}"
    return "Check the free space and this user's permissions, and run again."
