"""What import rules cannot see."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = [path for package in ("crawler", "sitemapper") for path in sorted((ROOT / package).rglob("*.py"))]
SQL = re.compile(r"\b(?:SELECT .*\bFROM|(?:INSERT|REPLACE) (?:OR \w+ )?INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)\b", re.S)
STATE_OWNERS = ("crawler/store/", "sitemapper/state/")
# These may read the state, but write only scratch tables of their own.
OWNERS = (*STATE_OWNERS, "crawler/result.py", "sitemapper/auditor/queries.py", "sitemapper/auditor/move_queries.py")
OWNERS += (
    "sitemapper/publish/hreflang.py",
    "sitemapper/publish/moves.py",
    "sitemapper/formats/validate/across_files.py",
)


def has_sql(path):
    return any(
        (isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value))
        or (isinstance(node, ast.Attribute) and node.attr in ("execute", "executemany", "executescript", "run_script"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    )


def test_sql_stands_only_with_the_owners_of_the_tables():
    found = [path.relative_to(ROOT).as_posix() for path in SOURCES if has_sql(path)]
    assert [name for name in found if not name.startswith(OWNERS)] == []
    assert all(any(name.startswith(owner) for name in found) for owner in OWNERS)


def test_others_write_only_the_tables_that_they_create():
    others = [ROOT / name for name in OWNERS if name not in STATE_OWNERS]
    text = "".join(path.read_text(encoding="utf-8") for path in others)
    written = set(re.findall(r"\b(?:INTO|DELETE FROM|(?<!DO )UPDATE) (\w+)", text))
    assert written
    assert written <= set(re.findall(r"CREATE (?:TEMP )?TABLE (?:IF NOT EXISTS )?(\w+)", text))


def test_the_time_of_day_comes_from_the_clock():
    reading = re.compile(r"time\.time\(\)|datetime\.now\(|date\.today\(")
    found = [path.relative_to(ROOT).as_posix() for path in SOURCES if reading.search(path.read_text(encoding="utf-8"))]
    assert found == ["crawler/clock.py"]


def test_a_possessive_group_is_atomic():
    """Before Python 3.11.5, as in Debian 12, `(?:ab)*+` keeps the text of an attempt that failed halfway."""
    openings = set()
    for path in SOURCES:
        text = path.read_text(encoding="utf-8")
        for end in re.finditer(r"\)[*+?]\+(?!,;)", text):  # Not the `()*+,;` of a list of characters.
            start, depth = end.start(), 1
            while depth:
                start -= 1
                depth += (text[start] == ")") - (text[start] == "(")
            openings.add((path.name, text[start : start + 3]))
    assert {opening for _, opening in openings} == {"(?>"}, openings
