"""Where the state file is."""

import os
import re
from pathlib import Path

from platformdirs import user_state_path
from xxhash import xxh3_64_hexdigest

from crawler.urls.scope import typed_url
from crawler.urls.spelling import split_origin
from sitemapper.settings import Settings


def state_folder() -> Path:
    return user_state_path("sitemapper", appauthor=False)


def tag_of(out: Path) -> str:
    """The same for every way of naming a folder."""
    return xxh3_64_hexdigest(os.fsencode(os.path.realpath(out)))[:10]


def state_path(settings: Settings, url: str) -> Path:
    """`url` is any address on the site."""
    if settings.state:
        return Path(settings.state)
    authority = split_origin(typed_url(settings.public_url or url))[0].partition("://")[2].removeprefix("www.")
    return state_folder() / f"{re.sub(r'[^a-z0-9.-]', '_', authority)[:100]}-{tag_of(Path(settings.out))}.db"


def existing_states(settings: Settings) -> list[Path]:
    """For commands that only read: the one named or, newest first, those of this --out and then all others."""
    if settings.state:
        return [path] if (path := Path(settings.state)).is_file() else []
    tag = tag_of(Path(settings.out))
    return sorted(state_folder().glob("*.db"), key=lambda path: (not path.stem.endswith(tag), -path.stat().st_mtime))


def states_of_site(settings: Settings) -> list[Path]:
    """Those of earlier crawls of the start URL's site, into any folder."""
    site = state_path(settings, settings.start_url).name.rpartition("-")[0]
    return [path for path in existing_states(settings) if settings.state or path.name.rpartition("-")[0] == site]
