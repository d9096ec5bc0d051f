"""The rules of a site's robots.txt, by RFC 9309."""

import re

from protego import Protego

PRODUCT_TOKEN = "sitemapper"
MAX_ROBOTS_BYTES = 512_000  # RFC 9309 §2.5 asks for at least 500 KiB.
_AGENT_LINE = re.compile(r"(?<![^\r\n])[ \t]*user[- ]?agent[ \t]*:[ \t]*([a-z_-]+)[^\r\n]*", re.IGNORECASE)


def _by_whole_token(line: re.Match[str]) -> str:
    """Protego would take `sitemap` for our name, and not `sitemapper/1.0`. RFC 9309 §2.2.1 compares whole tokens."""
    return f"User-agent: {PRODUCT_TOKEN if line[1].lower() == PRODUCT_TOKEN else 'another'}"


class Robots:
    def __init__(self, text: str = "") -> None:
        self.text = text.removeprefix("\ufeff")  # Protego would lose the first group to a BOM.
        self._rules = Protego.parse(_AGENT_LINE.sub(_by_whole_token, self.text))

    def allows(self, path: str) -> bool:
        # The host is there so that a path that starts with `//` is not read as one.
        return not self.text or self._rules.can_fetch("http://site" + path, PRODUCT_TOKEN)

    @property
    def crawl_delay_s(self) -> float:
        return self._rules.crawl_delay(PRODUCT_TOKEN) or 0.0

    def rule_against(self, path: str) -> str:
        """The line to show to people for a path that is not allowed."""
        lines = [line.partition("#")[0].strip() for line in self.text.splitlines()]
        barring = [line for line in lines if not Robots(f"User-agent: *\n{line}").allows(path)]
        return max(barring, key=len, default="Disallow")
