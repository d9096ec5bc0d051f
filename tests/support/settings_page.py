"""`make docs`: writes the tables of docs/settings.md from the declarations."""

from itertools import groupby
from pathlib import Path

from crawler.options import flag, options_of
from sitemapper.cli.app import SHORT_FLAGS
from sitemapper.settings import Settings

PAGE = Path(__file__).parents[2] / "docs" / "settings.md"
MARK = "<!-- `make docs` writes the rest. -->\n"
GROUPS = (
    "Files",
    "Addresses",
    "Scope",
    "Speed",
    "Access",
    "Output",
    "Search engines",
    "JavaScript",
    "Audit",
    "Messages",
)


def current_page():
    options = [each for each in options_of(Settings).values() if each.name not in ("url", "rule")]
    lines = []
    for group, members in groupby(sorted(options, key=lambda each: GROUPS.index(each.group)), lambda each: each.group):
        lines += ["", f"## {group}", "", "| Flag | Meaning | Default |", "|---|---|---|"]
        for each in members:
            short = f"{SHORT_FLAGS[each.name]}, " if each.name in SHORT_FLAGS else ""
            usage = f"{short}{flag(each.name)} {each.metavar}".strip()
            help = each.help.replace("*", r"\*") + " Repeatable." * each.is_list
            lines.append(f"| `{usage}` | {help} | {each.default_text and f'`{each.default_text}`'} |")
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
