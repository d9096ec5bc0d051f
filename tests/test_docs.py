"""The manual says what the product does."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import crawler
import sitemapper
from crawler.judge.rules import RULES
from crawler.options import flag, options_of
from crawler.reasons import RULE_MEANINGS, Reason
from crawler.store.opening import connect
from crawler.store.schema import FORMAT_VERSION
from sitemapper.auditor.report import Report
from sitemapper.cli.app import COMMANDS
from sitemapper.configuration import load_settings, read_config
from sitemapper.errors import Exit
from sitemapper.jobs.explaining import Explanation
from sitemapper.jobs.inspecting import PageRow
from sitemapper.jobs.monitoring import Change, SiteStatus
from sitemapper.publish.summary import KindRow, Summary
from sitemapper.settings import Settings
from sitemapper.state.history import Run
from sitemapper.state.schema import upgrade
from tests.support import keywords, settings_page

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)$", path.read_text(encoding="utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_settings_page_is_current():
    assert page("settings.md") == settings_page.current_page(), "run `make docs`"


def test_the_typed_keywords_are_current():
    assert [path for path, text in keywords.current_modules() if path.read_text() != text] == [], "run `make docs`"


def test_the_example_config_has_every_key_and_loads(tmp_path):
    example = ROOT / "config.example.toml"
    assert load_settings({}, str(example)).url == "https://example.com/"
    (everything := tmp_path / "all.toml").write_text(re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", example.read_text()))
    assert read_config(everything).keys() == options_of(Settings).keys()
    assert load_settings({}, str(everything)).rule[0].priority == 0.8


def test_the_tables_of_reasons_and_exit_codes_are_exact():
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", page("listing.md"))) == set(Reason)
    assert set(re.findall(r"(?m)^\| \*(\w+)\* \|", page("listing.md"))) == RULE_MEANINGS.keys() - {"always_list"}
    assert {rule.__name__ for rule in RULES} <= RULE_MEANINGS.keys()
    assert set(map(int, re.findall(r"(?m)^\| (\d+) \|", page("cron.md")))) == set(Exit)


@pytest.mark.parametrize(
    ("heading", "kinds"),
    [
        ("crawl and build", [Summary]),
        ("pages", [PageRow, KindRow]),
        ("explain", [Explanation]),
        ("changes", [Change]),
        ("status", [SiteStatus, Run]),
        ("audit", [Report]),
    ],
)
def test_every_key_is_documented_under_its_command(heading, kinds):
    section = page("output.md").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    assert [key for kind in kinds for key in kind.__struct_fields__ if f"`{key}`" not in section] == []


def test_every_export_is_documented():
    names = crawler.__all__ + sitemapper.__all__
    assert [name for name in names if not re.search(rf"[`.]{name}\b", page("api.md"))] == []


def test_the_state_is_documented():
    db = connect(None, upgrade_others=upgrade)
    assert f"**format {FORMAT_VERSION}**" in page("architecture.md")
    tables = db.column("SELECT name FROM sqlite_master WHERE type != 'index'")
    assert [table for table in tables if f"`{table}`" not in page("architecture.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_files_and_commands_exist(path):
    text = path.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / target if target else path
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)
    assert [
        file for file in re.findall(r"`((?:crawler|sitemapper|tests)/[\w/.]+)`", text) if not (ROOT / file).exists()
    ] == []
    flags = {
        *map(flag, options_of(Settings)),
        "--config",
        "--all",
        "--reason",
        "--help",
        "--since",
        "--kinds",
        "--doubts",
        "--max-age",
        "--check",
    }
    for command, arguments in re.findall(r"(?m)(?:^|[`/]|\$ )sitemapper ([a-z]+) ([^`\n#;]*)", text):
        assert command in COMMANDS
        assert {word for word in shlex.split(arguments) if word.startswith("--")} <= flags


@pytest.mark.parametrize("code", re.findall(r"(?s)```python\n(.*?)```", page("api.md")), ids=lambda code: len(code))
def test_the_api_examples_run(site, tmp_path, code):
    site.pages(2)
    command = [sys.executable, "-c", code.replace("https://example.com", site.origin)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert site.origin in done.stdout or done.stdout.startswith("3 ")


def test_the_example_for_contributors_passes(site, mapper):
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"))
    exec(code, {}, defined := {})
    (example,) = defined.values()
    example(site, mapper)
