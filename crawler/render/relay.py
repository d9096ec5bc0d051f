"""A rendered page's requests to the site, which the crawl makes in the browser's stead.

So they keep to the crawl's pace. Also, Playwright would carry credentials along a redirect to any host, and Chromium
takes no CA bundle.
"""

from collections import OrderedDict

from crawler.render.jobs import BrowserSetup, Resource, Send, Warn
from crawler.urls.robots import Robots
from crawler.urls.spelling import readable, split_origin

_CACHE_BYTES = 64_000_000
_CACHE_ENTRIES = 2_000


class Relay:
    def __init__(self, setup: BrowserSetup, send: Send, warn: Warn) -> None:
        self.send = send
        self._setup = setup
        self.warn = warn
        self._robots = Robots(setup.robots_txt)
        self._cache: OrderedDict[str, Resource] = OrderedDict()

    def is_site(self, url: str) -> bool:
        return url.startswith(self._setup.origin + "/")

    def carries(self, url: str) -> bool:
        return self.is_site(url) or (self._setup.has_ca_bundle and url.startswith("https://"))

    def allows(self, url: str) -> bool:
        if not self.is_site(url) or self._robots.allows(split_origin(url)[1]):
            return True
        self.warn(
            "robots",
            f"robots.txt disallows {readable(url)}, which a page loads, so pages may render empty, for search "
            "engines too. Allow it in robots.txt, or use --ignore-robots.",
        )
        return False

    def recall(self, url: str) -> Resource | None:
        if resource := self._cache.get(url):
            self._cache.move_to_end(url)
        return resource

    def remember(self, url: str, resource: Resource) -> None:
        """Keeps a script or style sheet for later pages, unless it belongs to this page's visit."""
        personal = resource.header("set-cookie") or "cookie" in (resource.header("vary") or "").lower()
        if resource.status != 200 or personal or "no-store" in (resource.header("cache-control") or "").lower():
            return
        self._cache[url] = resource
        while len(self._cache) > _CACHE_ENTRIES or sum(len(kept.body) for kept in self._cache.values()) > _CACHE_BYTES:
            self._cache.popitem(last=False)
