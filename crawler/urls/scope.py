"""Which URLs belong to the site. A URL of the site is known by its path alone."""

import re
from functools import cached_property

from msgspec import Struct

from crawler.errors import InputError
from crawler.urls.params import ParamFilter
from crawler.urls.spelling import escape, identity, resolve, split_origin


class Scope(Struct, frozen=True, dict=True):
    origin: str  # What is crawled.
    public_origin: str  # What is listed.
    folder: str = "/"
    has_bare_front: bool = False  # The site serves the folder's own page without the last slash.
    strip_params: tuple[str, ...] = ()
    keep_params: tuple[str, ...] = ()

    @cached_property
    def params(self) -> ParamFilter:
        return ParamFilter(self.strip_params, self.keep_params)

    @cached_property
    def _local_origins(self) -> frozenset[str]:
        return twins(self.origin) | twins(self.public_origin)

    def path_of(self, url: str) -> str | None:
        """The clean path of a resolved URL of this site or of a twin, in the folder or not. None for other sites."""
        origin, path = split_origin(url)
        return self.params.clean(path) if origin in self._local_origins else None

    def locate(self, address: str) -> str | None:
        """`path_of` for an address from outside the crawl, which may be anything."""
        url = resolve(address)
        return self.path_of(url) if url else None

    def is_same(self, address: str, path: str) -> bool:
        """Whether `address` is `path` on this site, in any spelling."""
        return identity(self.locate(address) or "") == identity(path)

    def contains(self, path: str) -> bool:
        if path.startswith(self.folder):
            return True
        return identity(path + "/" * self.has_bare_front).startswith(identity(self.folder))

    def loc(self, path: str) -> str:
        return self.public_origin + escape(path)

    def target_loc(self, target: str) -> str:
        """For the target of a redirect or canonical: a path, or a URL on another site."""
        return self.loc(target) if target.startswith("/") else target

    def publicly(self, url: str) -> str:
        """An absolute URL from a page, moved to the public origin if it is on the crawled one."""
        return self.public_origin + url[len(self.origin) :] if url.startswith(self.origin + "/") else url


def twins(origin: str) -> frozenset[str]:
    """The origin with either scheme, with and without `www.`."""
    authority = origin.partition("://")[2].removeprefix("www.")
    return frozenset(f"{scheme}://{www}{authority}" for scheme in ("http", "https") for www in ("", "www."))


def host_of(origin: str) -> str:
    return re.sub(r":\d+$", "", origin.partition("://")[2])


def related(origin: str, other: str) -> bool:
    """Whether one host is the other, or a subdomain of it, whatever the scheme, port and `www.`."""
    first, second = ("." + host_of(each).removeprefix("www.") for each in (origin, other))
    return first.endswith(second) or second.endswith(first)


def folder_of(path: str) -> str:
    return path.partition("?")[0].rpartition("/")[0] + "/"


def typed_url(text: str, what: str = "The start URL") -> str:
    """The URL that a person means by `text`. Without a scheme it is https."""
    text = text.strip()
    url = resolve(text if "://" in text else f"https://{text}")
    if not url or text.startswith(("/", ".")):
        shown = re.sub(r"(?<=//).*@|^[^/]*@", "", text)
        raise InputError(f"{what} {shown!r} is not a web address. Write it like https://example.com/.")
    return url
