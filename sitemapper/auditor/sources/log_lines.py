"""The requests in a piece of an access log: common, combined and vhost lines, W3C, AWS load balancers and JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from crawler.page.dates import parse_date
from sitemapper.notes import Tally

SERVED = ("200", "304", "206")
NOT_FOUND = ("404", "410")

_DAY = r"\d\d/[A-Za-z]{3}/\d{4}|\d{4}-\d\d-\d\d"
# One search over many lines, which keeps only the parts that repeat, is several times as fast as a loop over them.
_LINE = re.compile(
    rf"""
    \s*+(?:[\w.@-]++[ ]++\|[ ])?  # Compose puts the service's name in front.
    (?:
        (?>\d{{4}}-\d\d-\d\dT\S++[ ](?:std(?:out|err)[ ]F[ ])?)?+  # Docker and Kubernetes put the time there.
        (?:(?P<host>[\w.:\[\]-]++)[ ](?=[^-\s]\S*+[ ]\S++[ ]\S++[ ]\[))?
        (?:[^"\[\n]*+\[)+?(?P<day>{_DAY})?[^"\[\n]*+(?<=\][ ])"
        (?: GET[ ](?P<target>(?>[^ "\\\n]++|\\.|[ ](?!HTTP/))++)(?:[ ]HTTP/[^"\n]++)?"
            [ ](?P<status>{"|".join(SERVED + NOT_FOUND)})\b
            (?:[ ]\S++[ ]"(?P<referrer>http)?[^"\n]*+"[ ]"(?P<agent>[^"\n]*+))?
          | (?>[^"\\\n]++|\\.)*+"[ ]\d{{3}}
        ).*+
      | (?P<other>.++)
    )
    """,
    re.VERBOSE,
)
_LOAD_BALANCER_LINE = re.compile(
    rf"""(?:\w++[ ])?(?P<time>{_DAY})T\S++(?:[ ]\S++){{6}}[ ](?P<status>\d{{3}}|-)(?:[ ]\S++){{3}}
         [ ]"(?P<request>[^"]*+)"(?:[ ]"(?P<user_agent>[^"]*+))?""",
    re.VERBOSE,
)
_METHOD_AND_STATUS = re.compile(r"[A-Za-z_-]+ (?:\d{1,3}|-)", re.ASCII)
_JSON_LINE = re.compile(r'[^"{]*+(\{.*)')  # After whatever Docker, Kubernetes or syslog put in front.
_W3C_HEADER = re.compile(r"^\ufeff?#Fields:(.*)", re.MULTILINE | re.IGNORECASE)
# Their letters only: the names of nginx, Caddy and Fastly, then of Traefik, Cloudflare and Google Cloud, then of W3C.
_NAMES = {
    "method": "requestmethod method clientrequestmethod csmethod",
    "target": "requesturi uri url path requestpath clientrequesturi clientrequestpath requesturl csuri csuristem",
    "query": "args querystring query requestquery csuriquery",
    "status": "status statuscode responsestatus downstreamstatus edgeresponsestatus scstatus",
    "host": "httphost vhost host servername requesthost clientrequesthost xhostheader cshost",
    "time": "timeiso timelocal ts startutc edgestarttimestamp date timestamp time",
    "referrer": "httpreferer httpreferrer referer referrer requestreferer clientrequestreferer csreferer",
    "agent": "httpuseragent useragent requestuseragent clientrequestuseragent csuseragent",
}


class LoggedRequest(NamedTuple):
    """A GET that was served or not found, as the log spells it. What the log does not give is empty."""

    host: str
    target: str
    status: str
    day: date | None
    has_referrer: bool
    agent: str


class LogParser:
    """Reads one file, a piece at a time."""

    def __init__(self) -> None:
        self.understood = 0  # Lines, whatever their method and status.
        self.junk = Tally[str]()
        self.first_junk_line = self._lines_read = 0
        self._has_agents = False
        self._w3c_fields: list[str] = []

    def requests(self, lines: str) -> list[tuple[LoggedRequest, int]]:
        """Each request in whole lines, with the number of times that it stands there."""
        found = list(self._with_headers(lines))
        if self.junk and not self.first_junk_line:
            self.first_junk_line = self._lines_read + 1 + lines.count("\n", 0, max(0, lines.find(self.junk.example)))
        self._lines_read += lines.count("\n") + 1
        # Where other lines have an agent, "-" is a script. Traefik writes it on every line, for every visitor.
        self._has_agents = self._has_agents or any(request.agent not in ("", "-") for request, _ in found)
        return found if self._has_agents else [(request._replace(agent=""), count) for request, count in found]

    def _with_headers(self, lines: str) -> Iterator[tuple[LoggedRequest, int]]:
        first, *rest = _W3C_HEADER.split(lines) if "#" in lines else [lines]
        yield from self._requests(first)
        for header, rows in zip(rest[::2], rest[1::2], strict=True):  # IIS may change its fields in mid-file.
            self._w3c_fields = header.split()
            self.understood += 1
            yield from self._requests(rows)

    def _requests(self, lines: str) -> Iterator[tuple[LoggedRequest, int]]:
        counts = Counter(_LINE.findall(lines.rstrip()))
        for (host, day, target, status, referrer, agent, other), count in counts.items():
            if other:
                yield from self._other_line(other, count)
                continue
            self.understood += count
            if target:
                yield LoggedRequest(host, target, status, _day_of(day), bool(referrer), agent), count

    def _other_line(self, line: str, count: int) -> Iterator[tuple[LoggedRequest, int]]:
        if line.startswith("#"):
            return
        fields = self._w3c_row(line) or _load_balancer_row(line) or _json_row(line)
        if "stream" in fields and isinstance(inner := fields.get("log"), str):  # Docker's own files wrap each line.
            yield from self._requests(f"{inner}\n" * count)
            return
        method, request = _named_request(fields)
        if not (request.target and _METHOD_AND_STATUS.fullmatch(f"{method} {request.status}")):
            self.junk.add(line, count)
            return
        self.understood += count
        if method.upper() == "GET" and request.status in SERVED + NOT_FOUND:
            yield request, count

    def _w3c_row(self, line: str) -> dict[str, Any]:
        if not self._w3c_fields:
            return {}
        if "\t" in line:  # CloudFront escapes the `%` of a URL's own escapes.
            values = re.sub(r"%25(?=[0-9A-Fa-f]{2})", "%", line).split("\t")
        else:  # IIS writes a space as `+`.
            values = line.split()
            if len(values) == len(self._w3c_fields) and "cs-uri-stem" in self._w3c_fields:
                stem = self._w3c_fields.index("cs-uri-stem")
                values[stem] = values[stem].replace("+", "%20")
        return dict(zip(self._w3c_fields, values, strict=True)) if len(values) == len(self._w3c_fields) else {}


def _load_balancer_row(line: str) -> dict[str, Any]:
    return found.groupdict() if (found := _LOAD_BALANCER_LINE.match(line)) else {}


def _json_row(line: str) -> dict[str, Any]:
    if not (found := _JSON_LINE.match(line)):
        return {}
    try:  # Unless told that it writes JSON, nginx has `\xhh` in its strings.
        fields: dict[str, Any] = msgspec.json.decode(re.sub(r"(?<!\\)\\x", r"\\\\x", found[1]))
    except (ValueError, RecursionError):
        return {}
    for name in ("request", "httpRequest", "headers"):
        if isinstance(nested := fields.get(name), dict):
            fields |= nested
    return fields


def _named_request(fields: dict[str, Any]) -> tuple[str, LoggedRequest]:
    """The method and the request in a row of named fields."""
    method, target, query, status, host, time, referrer, agent = (
        _first_value(fields, keys) for keys in _keys_by_meaning(tuple(fields))
    )
    if isinstance(request := fields.get("request"), str) and len(words := request.split(" ")) > 1:
        method, target = words[:2]  # As it was sent, whereas `uri` is rewritten.
    elif "?" not in target and (query := query.lstrip("?")) not in ("", "-"):
        target += f"?{query}"
    status = status.removesuffix(".0")
    return method, LoggedRequest(host, target, status, _day_of(time[:11]), referrer.startswith("http"), agent)


@lru_cache(maxsize=256)
def _keys_by_meaning(keys: tuple[str, ...]) -> list[list[str]]:
    spelled = {re.sub("[^a-z]", "", key.lower()): key for key in keys}
    return [[spelled[name] for name in names.split() if name in spelled] for names in _NAMES.values()]


def _first_value(fields: dict[str, Any], keys: list[str]) -> str:
    for key in keys:
        value = fields[key]
        if value and isinstance(value, list):  # Caddy's headers.
            value = value[0]
        if value and isinstance(value, str | int | float):
            return str(value).strip()
    return ""


@lru_cache(maxsize=1024)
def _day_of(time: str) -> date | None:
    """From the start of 02/Jan/2026:03:04, 2026-01-02T03:04, or Unix time in seconds or any finer unit."""
    if day := re.match(_DAY, time):
        return parse_date(day[0])
    return datetime.fromtimestamp(int(time[:10]), UTC).date() if time[:10].isdecimal() else None
