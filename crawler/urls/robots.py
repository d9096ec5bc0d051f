"""The rules of a site's robots.txt: RFC 9309, read and matched as Google does.

The Python parsers rank rules that hold `?` otherwise than Google, and its own matcher needs a C++ compiler.
"""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from urllib.parse import quote, unquote

from crawler.urls.spelling import ESCAPE

PRODUCT_TOKEN = "sitemapper"
MAX_ROBOTS_BYTES = 512_000  # RFC 9309 §2.5 asks for at least 500 KiB.

# Google goes by how a field's name starts, and forgives these misspellings.
_FIELDS = {
    "user-agent": ("user-agent", "useragent", "user agent"),
    "allow": ("allow",),
    "disallow": ("disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"),
    "sitemap": ("sitemap", "site-map"),
    "crawl-delay": ("crawl-delay", "crawl delay"),
}
_AGENT_NAME = re.compile(r"\*(?!\S)|[a-z_-]*")  # `bot/1.2` and `bot*` name `bot`.
_SECONDS = re.compile(r"\d{0,9}\.\d+|\d{1,9}", re.ASCII)
_ASCII = bytes(range(128))


class Agent(StrEnum):
    SITEMAPPER = PRODUCT_TOKEN
    GOOGLEBOT = "googlebot"
    GOOGLEBOT_IMAGE = "googlebot-image"
    GOOGLEBOT_VIDEO = "googlebot-video"
    GOOGLEBOT_NEWS = "googlebot-news"


class _PathRule:
    def __init__(self, pattern: str, *, allows: bool) -> None:
        self.pattern, self.allows = pattern, allows
        self.rank = len(quote(pattern, safe=_ASCII)), allows  # The longest wins, and Allow wins a tie.
        # `$` stays as a mark for the end, which `_normalized` leaves nowhere else.
        self.pieces = [_normalized(piece) for piece in pattern.removesuffix("$").split("*")]
        self.pieces[-1] += "$" * pattern.endswith("$")

    def matches(self, path: str) -> bool:
        """`path` is normalized, and ends with `$`."""
        if not path.startswith(self.pieces[0]):
            return False
        position = 0
        for piece in self.pieces:
            if (position := path.find(piece, position)) < 0:
                return False
            position += len(piece)
        return True


class _PathRules:
    """The rules that hold for one agent."""

    def __init__(self, rules: Iterable[_PathRule]) -> None:
        self._all = sorted(rules, key=lambda rule: rule.rank, reverse=True)
        self._with_wildcards = [rule for rule in self._all if len(rule.pieces) > 1]
        self._prefixes = tuple(rule.pieces[0] for rule in self._all if len(rule.pieces) == 1)

    def against(self, path: str) -> _PathRule | None:
        if not self._all or path == "/robots.txt":
            return None
        path = _normalized(path) + "$"
        # Some sites have thousands of plain rules, and one call tells that none of them matches.
        candidates = self._all if path.startswith(self._prefixes) else self._with_wildcards
        winner = next((rule for rule in candidates if rule.matches(path)), None)
        return winner if winner and not winner.allows else None


class Robots:
    def __init__(self, text: str = "") -> None:
        self.text = text.removeprefix("\ufeff")
        records = list(_records(self.text))
        self.sitemaps = tuple(dict.fromkeys(value for name, value in records if name == "sitemap" and value))
        named = {_agent_name(value) for name, value in records if name == "user-agent"}
        obeyed = {agent: _name_obeyed(agent, named) for agent in Agent}
        rules = {name: _PathRules(_rules_for(records, name)) for name in set(obeyed.values())}
        self._rules = {agent: rules[name] for agent, name in obeyed.items()}
        self.crawl_delay_s = _crawl_delay_s(records, obeyed[Agent.SITEMAPPER])

    def allows(self, path: str, agent: Agent = Agent.SITEMAPPER) -> bool:
        return self._rules[agent].against(path) is None

    def rule_against(self, path: str, agent: Agent = Agent.SITEMAPPER) -> str:
        """The line to show to people for a path that is not allowed."""
        rule = self._rules[agent].against(path)
        return f"Disallow: {rule.pattern}" if rule else "Disallow"


def _records(text: str) -> Iterator[tuple[str, str]]:
    """Each line that means something, as a name in `_FIELDS` and a value."""
    for line in re.split(r"[\r\n]+", text):
        line = line.partition("#")[0]
        parts = line.split(":", 1) if ":" in line else line.split()  # The colon may be left out.
        if len(parts) == 2:
            written = parts[0].strip().lower()
            if name := next((name for name, spellings in _FIELDS.items() if written.startswith(spellings)), None):
                yield name, parts[1].strip(" \t")


def _rules_for(records: list[tuple[str, str]], agent_name: str) -> Iterator[_PathRule]:
    is_ours = has_rule_lines = False
    for name, value in records:
        if name == "user-agent":
            is_ours, has_rule_lines = _agent_name(value) == agent_name or (is_ours and not has_rule_lines), False
        elif name in ("allow", "disallow"):
            has_rule_lines = True  # An empty `Disallow:` is no rule, but the next User-agent starts a new group.
            if is_ours and value:
                yield _PathRule(value, allows=name == "allow")
                folder, slash, file = value.rpartition("/")
                if name == "allow" and slash and file.startswith("index.htm"):  # Google then allows the folder too.
                    yield _PathRule(folder + "/$", allows=True)


def _crawl_delay_s(records: list[tuple[str, str]], agent_name: str) -> float:
    """Crawl-delay is not in the RFC. Its authors mean it for the User-agent lines right above it."""
    delay_s, is_ours, previous = 0.0, False, ""
    for name, value in records:
        if name == "user-agent":
            is_ours = _agent_name(value) == agent_name or (is_ours and previous == name)
        elif name == "crawl-delay" and is_ours and _SECONDS.fullmatch(value):
            delay_s = float(value)
        previous = name
    return delay_s


def _agent_name(value: str) -> str:
    return match[0] if (match := _AGENT_NAME.match(value.lower())) else ""


def _name_obeyed(agent: Agent, named: Iterable[str]) -> str:
    """An agent obeys one name alone: its own, else `googlebot` for `googlebot-image` and the like, else `*`."""
    return next((name for name in (agent.value, agent.partition("-")[0]) if name in named), "*")


def _normalized(text: str) -> str:
    """One spelling for both sides: `%62` is `b` and `س` is `%D8%B3`, but `%3F` is not `?` (RFC 9309 §2.2.2)."""
    escaped = quote(text, safe="%/?:@!&()+,;=")
    return ESCAPE.sub(lambda match: quote(unquote(match[0], "latin-1"), safe="", encoding="latin-1"), escaped)
