"""Catching a session ID that a site hands out below its start page, before any URL that holds it is queued."""

import asyncio
from collections.abc import Sequence

from crawler.engine import probes
from crawler.engine.site import Site
from crawler.urls.sessions import token_parameters

_MAX_SUSPECTS = 20


class SessionWatch:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._tested: set[str] = set()
        self._testing = asyncio.Lock()

    async def finds_ids(self, path: str, links: Sequence[str]) -> bool:
        """Whether what `path` links or redirects to holds a session ID. If so, the site's scope now strips it."""
        site = self._site
        # A page that was asked with an ID only hands it on, so loading it again would show nothing.
        if not (suspects := token_parameters(links) - token_parameters([path])):
            return False
        async with self._testing:
            if not suspects <= self._tested and len(self._tested) < _MAX_SUSPECTS:
                names = await probes.session_parameters_at(site, path, links)
                if names is not None:
                    self._tested |= suspects
                if names:
                    site.use(site.profile.without_params(names, found_at=[path]))
        return not suspects.isdisjoint(site.profile.session_params)
