"""How a setting is declared and checked. Its flag, TOML key, variable, default and help all come from one field."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, TypeVar, get_origin

import msgspec

from crawler.errors import InputError

SettingsT = TypeVar("SettingsT", bound=msgspec.Struct)

# For msgspec's messages, such as "Expected `int` >= 1".
_PLAIN_WORDS = {
    "Expected": "it must be",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`str`": "text",
    " >= ": ", at least ",
    " <= ": ", at most ",
    " > ": " above ",
}


def option(group: str, help: str, metavar: str = "", *, secret: bool = False, **limits: Any) -> msgspec.Meta:
    """`metavar` also says what the value is: FILE, DIR, PATH and SOURCE are relative to a config file."""
    return msgspec.Meta(extra={"group": group, "help": help, "metavar": metavar, "is_secret": secret}, **limits)


class Option(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    kind: Any
    default: object
    group: str
    help: str
    metavar: str
    is_secret: bool

    @property
    def is_list(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def is_path(self) -> bool:
        return self.metavar in ("FILE", "DIR", "PATH", "SOURCE")

    @property
    def default_text(self) -> str:
        return f"{self.default:g}" if isinstance(self.default, float) else str(self.default or "")

    def convert(self, value: object) -> object:
        """From text, or from a value of about the right type."""
        if self.is_list:
            value = [self._plain(item) for item in (value if isinstance(value, list | tuple | set) else [value])]
        try:
            return msgspec.convert(self._plain(value), self.kind, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            shown = "" if self.is_secret or self.is_list else f" {value!r}"
            raise InputError(f"Bad value{shown} for {flag(self.name)}: {self._problem(error)} ({self.help})") from None

    def _problem(self, error: Exception) -> str:
        if wrong := re.search(r"Invalid enum value '(.*?)'", str(error)):
            return f"there is no choice {wrong[1]!r}." + did_you_mean(wrong[1], re.findall(r"\w+", self.help))
        problem = re.sub(r" \| null|, got `\w+`| - at .*|\.0\b", "", str(error))
        for term, words in _PLAIN_WORDS.items():
            problem = problem.replace(term, words)
        return problem.replace("`", "") + "."

    def _plain(self, value: object) -> object:
        if isinstance(value, os.PathLike):
            # Path("./public") drops its dot, and would then be taken for a host.
            return os.path.join(os.curdir, value) if self.name == "url" else os.fspath(value)  # noqa: PTH118
        if isinstance(value, str) and self.metavar in ("FORMAT", "KIND"):
            return value.lower()
        if isinstance(value, str) and self.metavar in ("N", "SECONDS", "PERCENT"):
            return re.sub(r"^\.", "0.", value.strip().removesuffix("%" if self.metavar == "PERCENT" else ""))
        if isinstance(value, str) and self.default is False:
            return {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)
        return value


@cache
def options_of(kind: type[msgspec.Struct]) -> dict[str, Option]:
    return {
        field.name: Option(name=field.name, kind=field.type, default=field.default, **field.type.__metadata__[-1].extra)
        for field in msgspec.structs.fields(kind)
        if get_origin(field.type) is Annotated
    }


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def near_misses(word: str, choices: Iterable[str]) -> list[str]:
    """What `word` may be a slip of the fingers for, nearest first: `atmo` is near `atom`, but `html` is not."""
    return get_close_matches(word.lower(), list(choices), cutoff=0.7)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    nearest = near_misses(word, choices)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def check(kind: type[SettingsT], values: Mapping[str, object]) -> SettingsT:
    """Settings of `kind`, or an InputError that names the bad key or value. None stands for the default."""
    options = options_of(kind)
    for name in values.keys() - options.keys():
        raise InputError(f"There is no setting named {name}.{did_you_mean(name, options)}")
    return kind(**{name: options[name].convert(value) for name, value in values.items() if value is not None})
