"""What is on a site. The names exported here are the public API; the modules behind them may change."""

import logging
from typing import TYPE_CHECKING

from crawler.errors import Error, InputError, SiteError
from crawler.exports import on_first_use

if TYPE_CHECKING:
    from crawler.engine.stream import Page, crawl
else:
    __getattr__ = on_first_use(__name__, dict.fromkeys(("Page", "crawl"), "crawler.engine.stream"))

__all__ = ["Error", "InputError", "Page", "SiteError", "crawl"]

logging.getLogger(__name__).addHandler(logging.NullHandler())
