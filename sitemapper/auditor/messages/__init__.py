"""The audit's words, in one TOML file for each language.

To add a language, translate en.toml and add the new file's code to the `lang` setting.
"""

import tomllib
from functools import reduce
from importlib.resources import files
from typing import Any

from crawler.urls.spelling import readable
from sitemapper.auditor.report import Caveat

_IF_PUBLIC = "If that is this site's public address, give it as --public-url."
_HINTS = {
    "stopped": "Raise {detail}.",
    "read_in_part": "Why: {detail}.",
    "filled_by_script": "See --render.",
    "not_repeated": "Name any that is a page with --always-list.",
    "no_sitemap": "{detail}",
    "no_sources": "Give --sitemap, --log, --docroot or --urls.",
    "foreign_entries": _IF_PUBLIC,
    "foreign_urls": _IF_PUBLIC,
}


class Catalogue:
    """A message's key is its dotted path in the file, such as `topics.orphans.name`."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._messages = tomllib.loads((files(__package__) / f"{language}.toml").read_text(encoding="utf-8"))
        self._numerals = str.maketrans("0123456789,", self._messages["numerals"])

    def get(self, key: str) -> Any:
        return reduce(dict.__getitem__, key.split("."), self._messages)

    def template(self, key: str, count: int | None = None) -> str:
        """A message may have a form for `one` and a form for `other` counts."""
        message = self.get(key)
        return str(message["one" if count == 1 else "other"] if isinstance(message, dict) else message)

    def number(self, number: int) -> str:
        return self.numerals(f"{number:,}")

    def numerals(self, text: str) -> str:
        return text.translate(self._numerals)

    def reason(self, reason: str, status: int | None = None) -> str:
        words = self.template(f"reasons.{reason}")
        return f"{words} ({self.number(status)})" if status and status >= 400 else words

    def caveat_values(self, caveat: Caveat) -> dict[str, str]:
        """What a caveat's message may name."""
        return {
            "count": self.number(caveat.count),
            "url": readable(caveat.url or ""),
            "reason": self.reason(caveat.reason) if caveat.reason else "",
            "detail": caveat.detail or "",
        }

    def caveat(self, caveat: Caveat) -> str:
        """For whoever ran the command, so with the flag that helps. The owner's report names none."""
        hint = _HINTS.get(caveat.code, "")
        return f"{self.template(f'caveats.{caveat.code}', caveat.count)} {hint}".format(
            **self.caveat_values(caveat)
        ).strip()
