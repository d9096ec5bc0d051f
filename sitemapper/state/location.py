"""Where the state file is."""

import os
import re
from pathlib import Path

from platformdirs import user_state_path
from xxhash import xxh3_64_hexdigest

from crawler.errors import InputError
from crawler.urls.scope import typed_url
from crawler.urls.spelling import split_origin
from sitemapper.settings import Settings


def _users_folder() -> Path | None:
    """None for a user with no HOME and no passwd entry, as in a container."""
    try:
        folder = user_state_path("sitemapper", appauthor=False)
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None  # Older versions of platformdirs leave the `~` in.


def state_folder() -> Path:
    if folder := _users_folder():
        return folder
    raise InputError("This user has no home folder for the state. Give --state, or set HOME or XDG_STATE_HOME.")


def tag_of(out: Path) -> str:
    """The same for every way of naming a folder."""
    return xxh3_64_hexdigest(os.fsencode(os.path.realpath(out)))[:10]


def as_typed(path: Path) -> Path:
    """Absolute, with its symlinks left as they are, also those by which the shell came to this folder."""
    shell_folder = os.environ.get("PWD", "")
    is_current = Path(shell_folder).is_absolute() and os.path.realpath(shell_folder) == os.path.realpath(Path.cwd())
    return Path(os.path.normpath(Path(shell_folder if is_current else Path.cwd(), path)))


def _alias_file(out: Path) -> Path:
    return state_folder() / f"{xxh3_64_hexdigest(os.fsencode(as_typed(out)))}.alias"


def _state_tag(out: Path) -> str:
    try:
        return _alias_file(out).read_text(encoding="ascii") or tag_of(out)
    except OSError:
        return tag_of(out)


def pin_state(state: Path, out: Path) -> None:
    """A deploy may point a symlink in `out` at a new release. The default state stays the one that is used now."""
    if state.parent != _users_folder():
        return
    tag = _state_tag(out)
    is_default = state.stem.endswith(f"-{tag}")
    if is_default and as_typed(out) != Path(os.path.realpath(out)) and not _alias_file(out).exists():
        _alias_file(out).write_text(tag, encoding="ascii")


def state_path(settings: Settings, url: str) -> Path:
    """`url` is any address on the site."""
    if settings.state:
        return Path(settings.state)
    authority = split_origin(typed_url(settings.public_url or url))[0].partition("://")[2].removeprefix("www.")
    return state_folder() / f"{re.sub(r'[^a-z0-9.-]', '_', authority)[:100]}-{_state_tag(Path(settings.out))}.db"


def existing_states(settings: Settings) -> list[Path]:
    """For commands that only read: the one named, or else all, newest first."""
    if settings.state:
        return [path] if (path := Path(settings.state)).is_file() else []
    return sorted(state_folder().glob("*.db"), key=lambda path: -path.stat().st_mtime) if _users_folder() else []


def states_of_folder(settings: Settings) -> list[Path]:
    """Those of any site that was crawled into --out."""
    states = existing_states(settings)
    return [path for path in states if settings.state or path.stem.endswith(_state_tag(Path(settings.out)))]


def states_of_site(settings: Settings) -> list[Path]:
    """Those of earlier crawls of the start URL's site, into any folder."""
    if not (states := existing_states(settings)):
        return []
    site = site_of(state_path(settings, settings.start_url))
    return [path for path in states if settings.state or site_of(path) == site]


def site_of(state: Path) -> str:
    """The part of a default state's name that stands for the site."""
    return state.name.rpartition("-")[0]
