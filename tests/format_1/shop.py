"""The site of the format-1 fixture. Changing what it serves by default would make the fixture out of date.

A state holds its site's origin, and a test's port differs from run to run. So the site is always http://shop.test,
and the test's server is the proxy through which it is reached.
"""

import json
from urllib.parse import quote

from tests.support.site import Answer, words

ORIGIN = "http://shop.test"
KEY = "0123456789abcdef"
PERSIAN = quote("/چای")
PRODUCTS = [f"/products/{number}" for number in range(8)]
_JANUARY = {"Last-Modified": "Tue, 02 Jan 2024 03:04:05 GMT"}
_VERSIONS = f'<link rel="alternate" hreflang="en" href="/tea"><link rel="alternate" hreflang="fa" href="{PERSIAN}">'


def page(path, *, text=None, links=(), head="", body="", headers=None):
    anchors = "".join(f'<li><a href="{link}">{words(link, 2)}</a></li>' for link in links)
    return Answer(
        f'<!doctype html><html lang="en"><head><title>{words(path, 2)}</title>{head}</head><body>'
        f'<nav><a href="/">Shop</a></nav><main><p>{text or words(path)}</p>{body}<ul>{anchors}</ul></main>'
        "<footer>Tea since 1990</footer></body></html>",
        headers=headers or {},
    )


def first_night():
    pages = {
        "/edited": page("/edited", headers=_JANUARY),
        "/failing": page("/failing", headers=_JANUARY),
        "/sold-out": page("/sold-out", headers=_JANUARY),
        "/tagged": page("/tagged", headers={"ETag": '"1"', **_JANUARY}),
        "/dated": page("/dated", head='<meta property="article:modified_time" content="2023-05-06">'),
        "/photo": page("/photo", body='<img src="/photo.jpg" alt="A teapot">'),
        "/tea": page("/tea", head=_VERSIONS),
        PERSIAN: page(PERSIAN, head=_VERSIONS),
        "/terms.pdf": Answer("%PDF-1.4", content_type="application/pdf", headers=_JANUARY),
        **{path: page(path, headers=_JANUARY if path < "/products/4" else None) for path in PRODUCTS},
    }
    key_file = Answer(KEY, content_type="text/plain")
    return {"/": page("/", links=pages), **pages, "/campaign": page("/campaign"), f"/{KEY}.txt": key_file}


def later_nights():
    """One page is edited, one is new, one is gone and one fails."""
    return first_night() | {
        "/edited": page("/edited", text=words("second edition"), links=["/new"], headers=_JANUARY),
        "/new": page("/new"),
        "/sold-out": Answer(status=404),
        "/failing": Answer(status=500),
    }


class Shop:
    """Makes a LocalSite the proxy for the shop. `routes` is by path; `announced` is what IndexNow was sent."""

    def __init__(self, site, routes):
        self.routes, self.announced = routes, []
        site.otherwise = self._answer

    def _answer(self, request):
        path = request.path.removeprefix(ORIGIN)
        if path == "/indexnow":
            self.announced += json.loads(request.body)["urlList"]
            return Answer()
        route = self.routes.get(path, Answer("No such page", 404))
        return route(request) if callable(route) else route
