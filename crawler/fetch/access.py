"""How we present ourselves: TLS, proxies, and which hosts get the user's credentials."""

import re
import ssl
import sys
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import lru_cache
from html import escape
from ipaddress import ip_address, ip_network
from urllib.parse import quote, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from multidict import CIMultiDict

from crawler.errors import InputError
from crawler.fetch.reply import Reply, Request
from crawler.settings import CrawlSettings, is_credential
from crawler.urls.actions import is_action, is_write
from crawler.urls.patterns import Patterns
from crawler.urls.scope import twins, typed_url
from crawler.urls.spelling import resolve, split_origin

_TOKEN = re.compile(r".{20}|(?=.*\d)(?=.*[A-Za-z]).{8}")


class Access:
    def __init__(self, settings: CrawlSettings) -> None:
        self._settings = settings
        self.site_headers = _site_headers(settings)
        self._plain_headers = {name: text for name, text in self.site_headers.items() if not is_credential(f"{name}:")}
        self._secrets = _secrets_in(self.site_headers, f"{settings.url and settings.start_url} {settings.public_url}")
        self._always_list = Patterns(settings.always_list)
        self.is_stranger = False  # Then only files, and the pages that --always-list names, get the credentials.
        self.tls = _tls(settings)
        self._trusted: frozenset[str] = frozenset()
        if settings.url:
            origin = split_origin(settings.start_url)[0]
            # The www twin is the same site. Plain http is not, to someone who asked for https.
            self._trusted = frozenset(twin for twin in twins(origin) if twin[:5] in ("https", origin[:5]))
        self._proxy_of = lru_cache(maxsize=64)(self._find_proxy)
        if settings.proxy:
            self._proxy_of("")

    def headers_for(self, request: Request) -> dict[str, str]:
        """Every request passes here, a redirect's and a script's too, so none can act in the user's name."""
        origin, path = split_origin(request.url)
        if origin not in self._trusted:
            return {}
        return self.site_headers if self._signs_in(request, path) else self._plain_headers

    def _signs_in(self, request: Request, path: str) -> bool:
        if request.is_anonymous or is_write(request.method, request.body):
            return False
        if self._always_list.match(path):
            return True
        if is_action(path) and path != split_origin(self._settings.start_url)[1]:
            return False
        page = resolve(CIMultiDict(request.headers or {}).get("Referer", ""))  # Of a script's request.
        return not self.is_stranger or bool(request.into or (page and self._always_list.match(split_origin(page)[1])))

    def blank_secrets(self, reply: Reply) -> None:
        """A debug bar may print our headers, and the page goes into the state. What a stranger sees is no secret."""
        if not self._secrets or (self.is_stranger and not self._always_list.match(split_origin(reply.url)[1])):
            return
        for secret in self._secrets:
            reply.body = reply.body.replace(secret, b"secret")
            reply.location = reply.location and reply.location.replace(secret.decode(errors="replace"), "secret")

    def proxy_for(self, url: str) -> str | None:
        return self._proxy_of("/".join(url.split("/", 3)[:3]))

    def _find_proxy(self, origin: str) -> str | None:
        # aiohttp's trust_env would do this in a thread for every request, and would send ~/.netrc's secrets too.
        scheme, _, host = origin.partition("://")
        proxy = self._settings.proxy
        if not proxy:
            proxies = getproxies()
            proxy = proxies.get(scheme) or proxies.get("all")
            if not proxy or proxy_bypass(host) or _is_in_networks(origin, proxies.get("no", "")):
                return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not resolve(proxy):
            raise InputError(
                "The proxy (--proxy, or the http_proxy, https_proxy or all_proxy variable) is not an http(s) address. "
                "Write it like http://proxy.example:3128; SOCKS is not supported."
            )
        return proxy


def _is_in_networks(origin: str, no_proxy: str) -> bool:
    """curl takes entries such as 10.0.0.0/8 for a host that is given as an address, and Python does not."""
    for entry in no_proxy.replace(",", " ").split():
        with suppress(ValueError):
            if ip_address(urlsplit(origin).hostname or "") in ip_network(entry, strict=False):
                return True
    return False


def _site_headers(settings: CrawlSettings) -> dict[str, str]:
    headers = {name.strip().title(): value.strip() for name, _, value in (h.partition(":") for h in settings.header)}
    if settings.cookie:
        headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), *settings.cookie]))
    if auth := settings.auth or (not settings.folder and _credentials_in(settings.url)):
        headers["Authorization"] = "Basic " + b64encode(auth.encode(errors="surrogateescape")).decode()
    return headers


def _secrets_in(headers: dict[str, str], address: str) -> list[bytes]:
    """In the spellings that a page may give them, the longest first.

    Blanking a word that links hold would lose pages. So lang=english is no secret, nor is the site's own `address`.
    """
    values = " ".join(value for name, value in headers.items() if is_credential(f"{name}:"))
    names = set(re.findall(r"([^\s;=]+)=", headers.get("Cookie", "")))
    parts = re.split(r'[\s;,"]+|=(?=[^=\s;])', values)
    secrets = [part for part in parts if _TOKEN.match(unquote(part)) and part not in names]
    if (authorization := headers.get("Authorization", "")).startswith("Basic "):
        with suppress(ValueError):
            pair = b64decode(authorization[6:]).decode(errors="surrogateescape")
            secrets += [authorization[6:], pair, *filter(_TOKEN.match, pair.split(":", 1)[1:])]
    spellings = {
        spelling
        for each in secrets
        for spelling in (
            *(each, escape(each), unquote(each), each.replace("/", "\\/")),
            quote(each, safe="", errors="surrogateescape"),
        )
        if len(each) > 3 and each not in address
    }
    return sorted((each.encode(errors="surrogateescape") for each in spellings), key=len, reverse=True)


def _credentials_in(url: str) -> str | None:
    if "@" not in url:
        return None
    typed_url(url)
    parts = urlsplit(url.strip() if "://" in url else f"//{url.strip()}")
    return unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None


def _tls(settings: CrawlSettings) -> ssl.SSLContext | bool:
    if settings.insecure:
        return False
    if not settings.ca_bundle:
        return system_tls()
    context = ssl.create_default_context() if _openssl_has_system_certificates() else _truststore_context()
    # Python 3.13 and later refuse an authority that `openssl req -x509` made, though curl and browsers take it.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        context.load_verify_locations(settings.ca_bundle)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"Cannot use --ca-bundle {settings.ca_bundle}: {cause}. Name a PEM file.") from None
    return context


def system_tls() -> ssl.SSLContext | bool:
    """aiohttp's `ssl` argument for trusting what this machine trusts."""
    return _openssl_has_system_certificates() or _truststore_context()


def _openssl_has_system_certificates() -> bool:
    """Where it has, truststore would add nothing, and would read them again for each connection."""
    return sys.platform not in ("darwin", "win32") and ssl.get_default_verify_paths().cafile is not None


def _truststore_context() -> ssl.SSLContext:
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
