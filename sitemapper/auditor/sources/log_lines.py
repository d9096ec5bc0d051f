"""The requests in a piece of an access log: common, combined and vhost lines, and JSON lines."""

import re
from collections import Counter
from typing import Any, NamedTuple

import msgspec

# One search over many lines, which keeps only the parts that repeat, is several times as fast as a loop over them.
_LINE = re.compile(
    r"""
    \s*+(?:
        (?P<json>\{.*+)
      | (?:(?P<host>[\w.:\[\]-]++)[ ](?=[^-\s]\S*+[ ]\S++[ ]\S++[ ]\[))?
        [^"\n]*+(?<=\][ ])"
        (?: GET[ ](?P<target>(?:[^ "\\\n]++|\\.)++)(?:[ ]HTTP/[\d.]++)?"[ ](?P<status>200|304|206)\b
          | (?:[^"\\\n]++|\\.)*+"[ ]\d{3}
        )
      | (?P<junk>.)
    ).*+
    """,
    re.VERBOSE,
)
# The names of nginx and Caddy, then of Traefik, Cloudflare and Google Cloud.
_METHOD = ("request_method", "method", "RequestMethod", "ClientRequestMethod", "requestMethod")
_TARGET = ("request_uri", "uri", "url", "path", "RequestPath", "ClientRequestURI", "ClientRequestPath", "requestUrl")
_STATUS = ("status", "status_code", "response_status", "DownstreamStatus", "EdgeResponseStatus")
_HOST = ("http_host", "vhost", "host", "server_name", "RequestHost", "ClientRequestHost")
_QUERY = ("args", "query_string", "query")
_SUCCESSES = ("200", "304", "206")


class Request(NamedTuple):
    """A GET that succeeded, as the log spells it."""

    host: str
    target: str
    status: str


class Tally(NamedTuple):
    requests: list[tuple[Request, int]]
    understood: int  # Lines, whatever their method and status.
    junk: int


def tally(lines: str) -> Tally:
    requests, understood, junk = [], 0, 0
    for (json, host, target, status, unknown), count in Counter(_LINE.findall(lines.rstrip())).items():
        if json:
            try:
                host, target, status = _from_json(json)
            except (ValueError, RecursionError):
                unknown = json
        if unknown:
            junk += count
            continue
        understood += count
        if target:
            requests.append((Request(host, target, status), count))
    return Tally(requests, understood, junk)


def _from_json(line: str) -> Request:
    """Raises ValueError if the line is not about a request. The target is empty unless it is a GET that succeeded."""
    # Unless told that it writes JSON, nginx has `\xhh` in its strings.
    fields = msgspec.json.decode(re.sub(r"(?<!\\)\\x", r"\\\\x", line) if "\\x" in line else line)
    request = fields.get("request") or fields.get("httpRequest")
    if isinstance(request, dict):
        fields |= request
    method, target, status = _first(fields, _METHOD), _first(fields, _TARGET), _first(fields, _STATUS)
    if isinstance(request, str) and len(words := request.split(" ")) > 1:
        method, target = words[:2]  # As it was sent, whereas `uri` is rewritten.
    elif "?" not in target and (query := _first(fields, _QUERY).lstrip("?")) not in ("", "-"):
        target += f"?{query}"
    if not (method and target and status):
        raise ValueError(line)
    return Request(_first(fields, _HOST), target if method == "GET" and status in _SUCCESSES else "", status)


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        if (value := fields.get(name)) and isinstance(value, str | int):
            return str(value)
    return ""
