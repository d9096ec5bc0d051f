"""The state file. Other packages open it and settle its latest crawl with these, and read that by `crawler.result`."""

from crawler.store.database import Database
from crawler.store.opening import connect
from crawler.store.tables import accept_crawl, accept_some, check_packed_values, close_crawl, forget_crawl

__all__ = ["Database", "accept_crawl", "accept_some", "check_packed_values", "close_crawl", "connect", "forget_crawl"]
