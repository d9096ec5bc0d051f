"""What search engines should be told. The names exported here are the public API; the modules behind may change."""

import logging
from typing import TYPE_CHECKING

from crawler.errors import Error, InputError, SiteError
from crawler.exports import on_first_use
from crawler.version import __version__
from sitemapper.errors import BusyError, PublishError

if TYPE_CHECKING:
    from crawler.engine.crawl import Progress
    from sitemapper.api import audit, changes, explain, generate, kinds, pages, read, status, validate
    from sitemapper.formats.entry import Entry, News, Video
    from sitemapper.publish.writer import SitemapWriter
else:
    __getattr__ = on_first_use(
        __name__,
        {
            **dict.fromkeys(("audit", "generate", "read", "validate"), "sitemapper.api"),
            **dict.fromkeys(("changes", "explain", "kinds", "pages", "status"), "sitemapper.api"),
            **dict.fromkeys(("Entry", "News", "Video"), "sitemapper.formats.entry"),
            "Progress": "crawler.engine.crawl",
            "SitemapWriter": "sitemapper.publish.writer",
        },
    )

__all__ = [
    "BusyError",
    "Entry",
    "Error",
    "InputError",
    "News",
    "Progress",
    "PublishError",
    "SiteError",
    "SitemapWriter",
    "Video",
    "__version__",
    "audit",
    "changes",
    "explain",
    "generate",
    "kinds",
    "pages",
    "read",
    "status",
    "validate",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
