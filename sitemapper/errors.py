"""Why nothing was read, published or announced."""

from crawler.errors import Error, SiteError


class AbsentError(SiteError):
    """The site says that it has no such file."""


class PublishError(Error):
    """The guard refused, a file is somebody else's, or a write failed."""


class BusyError(Error):
    """Another run holds the state or the output folder."""


class AnnounceError(Error):
    """A search engine could not be told, or robots.txt could not be updated."""
