"""`make docs`: writes the library's typed keywords from the settings, since a type checker cannot derive them."""

import typing
from pathlib import Path

from crawler.options import options_of
from crawler.settings import CrawlSettings
from sitemapper.settings import Settings

ROOT = Path(__file__).parents[2]
MARK = "    # `make docs` writes the rest from the settings.\n"


def annotation(option):
    """What `Option.convert` takes from a program."""
    kinds = set(leaves(option.kind))
    if option.name == "rule":
        one = "Mapping[str, object]"
    elif option.is_path:
        one = "StrPath"
    else:
        one = next((kind.__name__ for kind in (bool, int, float) if kind in kinds), "str")
    return f"OneOrMany[{one}] | None" if option.is_list else f"{one} | None"


def leaves(kind):
    if isinstance(kind, type):
        yield kind
    for argument in typing.get_args(kind):
        yield from leaves(argument)


def current_modules():
    crawl, everything = options_of(CrawlSettings), options_of(Settings)
    own = {
        "crawler": [name for name in crawl if name != "url"],
        "sitemapper": [n for n in everything if n not in crawl],
    }
    for package, names in own.items():
        path = ROOT / package / "keywords.py"
        lines = "".join(f"    {name}: {annotation(everything[name])}\n" for name in names)
        yield path, path.read_text().partition(MARK)[0] + MARK + lines


if __name__ == "__main__":
    for path, text in current_modules():
        path.write_text(text)
