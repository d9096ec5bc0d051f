"""Settings from the config file, the environment and the flags, in rising order of strength."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import webencodings
from msgspec.structs import replace

from crawler.errors import InputError
from crawler.options import Option, check, did_you_mean, options_of
from crawler.settings import names_folder
from sitemapper.settings import Rule, Settings

PREFIX = "SITEMAPPER_"
_MAX_CONFIG_BYTES = 1_000_000


def load_settings(flags: Mapping[str, object], config: str | None) -> Settings:
    """For the command. Other programs may use the variables' prefix, so an unknown name is passed over."""
    variables = {
        name: text.splitlines() if option.is_list else text
        for name, option in options_of(Settings).items()
        if (text := os.environ.get(PREFIX + name.upper()))
    }
    return settings_from(config or os.environ.get(PREFIX + "CONFIG"), **{**variables, **flags})


def settings_from(config: str | os.PathLike[str] | None, /, **given: object) -> Settings:
    """What is given, other than None, overrides the file."""
    values = read_config(Path(config)) if config else {}
    values |= {name: value for name, value in given.items() if value is not None}
    return replace(check(Settings, values), is_out_named="out" in values)


def read_config(path: Path) -> dict[str, object]:
    import tomllib

    try:
        with path.open("rb") as stream:
            raw = stream.read(_MAX_CONFIG_BYTES + 1)
        if len(raw) > _MAX_CONFIG_BYTES:
            raise InputError("it is over 1 MB. Put long lists of URLs in a file of their own, named by seed.")
        table = tomllib.loads(re.sub(r"\r\n?", "\n", webencodings.decode(raw, "utf-8", errors="strict")[0]))
        return _values(table, path.parent)
    except OSError as error:
        cause = f"{error.strerror}. Check the path given to --config."
    except UnicodeError:
        cause = "it is not UTF-8. Save it as UTF-8."
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = f"{error}. It must be TOML: key = \"text\", and a path or regex with backslashes in 'single quotes'."
    except InputError as error:
        cause = str(error)
    raise InputError(f"Cannot use the config file {path}: {cause}")


def _values(table: Mapping[str, object], folder: Path) -> dict[str, object]:
    options = options_of(Settings)
    values: dict[str, object] = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if isinstance(value, dict) and name != "rule":
            raise InputError(f"it has a section [{key}]. Settings go at the top level; only [[rule]] is a table.")
        if name in values:
            raise InputError(f"{name} is set twice. Remove one.")
        if name == "rule":
            value = [_rule(rule) for rule in (value if isinstance(value, list) else [value])]
        values[name] = _anchored(value, options[name], folder) if name in options else value
    for name, value in values.items():
        if name not in options:
            raise InputError(f"there is no setting named {name}.{did_you_mean(name, options)}")
        options[name].convert(value)  # Here, so that the message names the file.
    return values


def _rule(table: object) -> object:
    if not isinstance(table, dict):
        return table
    rule = {key.lower(): value for key, value in table.items()}
    for key in rule.keys() - set(Rule.__struct_fields__):
        if key in options_of(Settings):
            raise InputError(f"{key} stands after a [[rule]], so it is part of that rule. Move it above the rules.")
        raise InputError(f"a [[rule]] has no key {key}.{did_you_mean(key, Rule.__struct_fields__)}")
    if isinstance(rule.get("changefreq"), str):
        rule["changefreq"] = rule["changefreq"].lower()
    return rule


def _anchored(value: object, option: Option, folder: Path) -> object:
    if isinstance(value, list):
        return [_anchored(item, option, folder) for item in value]
    if not isinstance(value, str) or value in ("", "-") or "://" in value:
        return value
    if option.name == "url" and names_folder(value):
        return folder / os.path.expanduser(value)  # noqa: PTH111
    is_path = option.is_path and (option.metavar != "PATH" or "/" in value)  # A bare program name is found on PATH.
    return str(folder / os.path.expanduser(value)) if is_path else value  # noqa: PTH111 - Path's can raise.
