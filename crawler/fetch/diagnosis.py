"""Why a request failed, in plain words. aiohttp's own text is not passed on whole: it may hold a password."""

import errno
import os
import re

import aiohttp
from aiohttp.http import HttpProcessingError

from crawler.errors import InputError
from crawler.fetch.compression import GarbledError

_TLS_REMEDY = "If you trust the site, give its certificate authority with --ca-bundle, or add --insecure."
_SERVER_REMEDY = "The fault is in the server, or a proxy before it. A browser may forgive it; other crawlers may not."
_QUOTED_HEADER = re.compile(r"""\n\s*b['"]([\w-]{1,40}) *:""", re.ASCII)


def raise_if_out_of_descriptors(error: Exception) -> None:
    """That fault is this machine's, so it ends the run and is not recorded against a page."""
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        raise InputError(
            "Too many open files. Raise the limit on open files (ulimit -n), or lower --concurrency and --workers."
        ) from None


def diagnose(error: Exception) -> tuple[str, str | None]:
    """The cause, and a remedy if it has one of its own."""
    match error:
        case aiohttp.ClientProxyConnectionError():
            return "the proxy cannot be reached", "Check --proxy and the http_proxy and https_proxy variables."
        case aiohttp.ClientHttpProxyError(status=status):
            return f"the proxy answered {status}", "Check the proxy's address and credentials (--proxy)."
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            return f"TLS certificate not trusted: {getattr(cause, 'verify_message', cause)}", _TLS_REMEDY
        case aiohttp.ClientSSLError():
            return "the TLS handshake failed", "If the site has no https, start from its http:// address."
        case aiohttp.ClientConnectorDNSError(host=host):
            return f"DNS does not know {host}", "Check the spelling of the host, and this machine's network."
        case GarbledError():
            return str(error), _SERVER_REMEDY
        case aiohttp.ClientPayloadError() | HttpProcessingError():
            return "the body was cut off or garbled", _SERVER_REMEDY
        case aiohttp.ClientResponseError(message=message):
            return f"the answer is not valid HTTP: {_parsers_complaint(message)}", _SERVER_REMEDY
        case aiohttp.ServerDisconnectedError():
            return "the server hung up", None
        case OSError(errno=int(number)) if number > 0:
            return os.strerror(number).lower(), None
    return type(error).__name__, None


def _parsers_complaint(message: str) -> str:
    """Of the bytes that the message quotes, which may be a cookie, only a header's name is kept."""
    complaint = " ".join(re.split(r"""\b(?:bytearray\()?b['"]""", message)[0].split()).rstrip(":. ")[:100]
    header = _QUOTED_HEADER.search(message)
    return f"{complaint} in {header[1]}" if header and header[1] not in complaint else complaint
