"""Why nothing was read, published or announced."""

import errno
import sqlite3

from crawler.errors import Error, SiteError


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


def remedy_for(error: Exception) -> str:
    """What to do about a file that could not be opened, read or written."""
    more_files = "the limit on open files (ulimit -n), or lower --concurrency and --workers."
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return f"Raise {more_files}"
    if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CANTOPEN:  # SQLite does not say why.
        return f"Check this user's permissions. If they are right, raise {more_files}"
    return "Check the free space and this user's permissions, and run again."
