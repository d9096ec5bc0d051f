"""How a setting is declared and checked. Its flag, TOML key, variable, default and help all come from one field."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from crawler.errors import InputError

SettingsT = TypeVar("SettingsT", bound=msgspec.Struct)


def option(group: str, help: str, metavar: str = "", *, secret: bool = False, **limits: Any) -> msgspec.Meta:
    """`metavar` also says what the value is: FILE, DIR, PATH and SOURCE are relative to a config file."""
    return msgspec.Meta(description=help, extra={"group": group, "metavar": metavar, "secret": secret}, **limits)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    nearest = get_close_matches(word.lower(), list(choices), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def check(kind: type[SettingsT], values: Mapping[str, object]) -> SettingsT:
    """Settings of `kind`, or an InputError that names the bad key or value."""
    fields = {field.name: field for field in msgspec.structs.fields(kind)}
    checked = {}
    for name, value in values.items():
        if name not in fields:
            raise InputError(f"There is no setting named {name}.{did_you_mean(name, fields)}")
        if value is not None:
            checked[name] = _convert(fields[name], value)
    return kind(**checked)


def _convert(field: msgspec.structs.FieldInfo, value: object) -> object:
    declared = msgspec.inspect.type_info(field.type)
    assert isinstance(declared, msgspec.inspect.Metadata) and declared.extra and declared.extra_json_schema
    if isinstance(field.default, tuple):
        items = value if isinstance(value, list | tuple | set | frozenset) else [value]
        value = [os.fspath(item) if isinstance(item, Path) else item for item in items]
    elif isinstance(value, Path):
        value = os.fspath(value)
    try:
        return msgspec.convert(value, field.type, strict=False)
    except msgspec.ValidationError as error:
        shown = "" if declared.extra["secret"] else f" {value!r}"
        help = declared.extra_json_schema["description"]
        hint = ""
        if wrong := re.search(r"Invalid enum value '(.*)'", str(error)):
            hint = did_you_mean(wrong[1], re.findall(r"\w+", help))
        raise InputError(f"Bad value{shown} for {field.name} ({flag(field.name)}): {error}.{hint} {help}") from None
