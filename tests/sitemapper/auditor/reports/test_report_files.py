import csv
import io
import json
import os
import re
import subprocess
import sys
import tracemalloc
from typing import get_args, get_type_hints
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.errors import InputError
from crawler.reasons import Reason
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.report import FINDING_KINDS, Orphan, Report, SiteSection
from sitemapper.auditor.reports import data
from sitemapper.auditor.reports.data import write_json
from sitemapper.auditor.reports.html_report import depth_bars, pages_per_dot, write_html
from sitemapper.auditor.reports.html_tables import TOPICS, topics
from sitemapper.settings import Settings
from tests.support.reports import ORIGIN, ReadOnce, one_of_each, report, url

ORPHAN = Orphan(url("/lost"), "Lost", ["log"], 1)


def as_json(found):
    stream = io.StringIO()
    write_json(found, stream)
    assert stream.getvalue().isascii()
    return json.loads(stream.getvalue())


def write_csv(found, path):
    data.write_csv(found, path, lambda link: zip(link.linked_from, link.anchor_texts, strict=True))


def write_json_file(found, path):
    with path.open("w") as stream:
        write_json(found, stream)


def as_rows(found, path):
    write_csv(found, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_json_has_every_field():
    result = as_json(one_of_each("چای"))
    assert tuple(result) == Report.__struct_fields__
    assert result["orphans"] == [
        {
            "url": url("/چای/سبز"),
            "title": "چای",
            "sources": ["sitemap", "log"],
            "hits": 7,
            "link_from": [url("/چای/")],
            "clicks": 30,
            "visits": 5,
            "crawler_hits": 2,
            "last_requested": "2026-03-01",
            "is_new": None,
            "kind": "",
            "under": None,
        }
    ]
    assert result["fixed"] == [{"url": url("/mended"), "was": "broken"}]
    assert result["finished"] == "2026-03-04T05:06:00Z"
    assert result["sections"] == [{"url": url("/"), "linked": 12, "orphans": 0}]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_json_lists_of_any_length(count):
    assert len(as_json(report(orphans=[ORPHAN] * count))["orphans"]) == count


def test_csv_has_a_row_for_each_finding_and_linking_page(tmp_path):
    move, *rows = as_rows(one_of_each(), tmp_path / "r.csv")
    assert (move["finding"], move["problem"], move["evidence"]) == ("moves", "lost", "content")
    assert (tmp_path / "r.csv").read_bytes().startswith(b"\xef\xbb\xbffinding,url,")
    assert [row["finding"] for row in rows] == [*FINDING_KINDS[1:7], *FINDING_KINDS[6:], "fixed"]
    assert {name: cell for name, cell in rows[0].items() if cell} == {
        "finding": "orphans",
        "url": url("/چای/سبز"),
        "address": ORIGIN + "/چای/سبز",
        "title": "Tea",
        "sources": "sitemap log",
        "hits": "7",
        "link_from": url("/چای/"),
        "clicks": "30",
        "visits": "5",
        "crawler_hits": "2",
        "last_requested": "2026-03-01",
        "audited": "2026-03-04",
    }
    assert [(row["linked_from"], row["anchor_text"]) for row in rows[5:7]] == [(url("/"), "Tea"), (url("/new"), "")]
    assert rows[11]["target"] == url("/c")


@given(st.lists(st.sampled_from([*'=+-@;,"\t\r\n \0a＝\ud800', "https://"])).map("".join))
def test_no_cell_is_a_formula_whatever_the_list_separator(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "formulas.csv"
    write_csv(one_of_each(words), path)
    for separator in ",;":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_a_url_is_made_harmless_without_breaking_it(tmp_path):
    [row] = as_rows(report(orphans=[Orphan(ORIGIN + "/a;-b", "", [], 0)]), tmp_path / "r.csv")
    assert ";-" not in row["url"]
    assert unquote(row["url"]) == ORIGIN + "/a;-b"


@pytest.mark.parametrize("write", [write_json_file, write_csv, write_html])
def test_findings_are_streamed(write, tmp_path):
    held = []

    def make(number):
        held.append(tracemalloc.get_traced_memory()[0])
        return Orphan(url(f"/{number}/" + "x" * 2000), "", [], 0)

    tracemalloc.start()
    try:
        write(report(orphans=ReadOnce(300, make)), tmp_path / "report")
    finally:
        tracemalloc.stop()
    assert held[299] - held[0] < 300_000


@pytest.mark.parametrize("write", [write_csv, write_html])
class TestFiles:
    @pytest.mark.parametrize("name", [".", "absent/report"])
    def test_unwritable_path(self, write, tmp_path, name):
        with pytest.raises(InputError, match=f"Could not write the report {tmp_path / name}"):
            write(report(), tmp_path / name)

    def test_an_interruption_leaves_the_old_report(self, write, tmp_path):
        def interrupt(_):
            raise KeyboardInterrupt

        (tmp_path / "report").write_text("old")
        with pytest.raises(KeyboardInterrupt):
            write(report(orphans=ReadOnce(1, interrupt)), tmp_path / "report")
        assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_csv(report(), pipe)
        assert b"finding,url," in reader.read()


def test_only_html_loads_the_template_engine():
    imports = "import sys, sitemapper.auditor.reports.data"
    assert subprocess.check_output([sys.executable, "-c", f"{imports}; print('jinja2' in sys.modules)"]) == b"False\n"


def placeholders(catalogue, key):
    """By the key of each message under `key`, the values that it names."""
    message = catalogue.get(key)
    if isinstance(message, dict) and "other" not in message:
        return {k: v for part in message for k, v in placeholders(catalogue, f"{key}.{part}").items()}
    return {key: set(re.findall(r"\{(\w+)\}", catalogue.template(key)))}


@pytest.mark.parametrize("language", get_args(get_type_hints(Settings)["lang"]))
def test_every_language_has_every_message(language):
    english, other = Catalogue("en"), Catalogue(language)
    assert set(other.get("topics")) == set(TOPICS) == {*FINDING_KINDS, "fixed"}
    assert set(other.get("reasons")) == set(Reason)
    for table in ("page", "script", "charts", "columns", "sources", "topics", "tags", "caveats"):
        wanted, found = placeholders(english, table), placeholders(other, table)
        assert found.keys() == wanted.keys()
        assert [key for key in found if not wanted[key] - {"detail"} <= found[key] <= wanted[key]] == []


@pytest.mark.parametrize(
    ("fields", "orphan_kinds"),
    [
        ({}, ["orphans"]),
        ({"complete": False}, ["unconfirmed"]),
        ({"complete": False, "checked": {"orphans": "none"}}, ["orphans"]),
        ({"complete": False, "orphans": [ORPHAN], "unconfirmed": [ORPHAN]}, ["orphans", "unconfirmed"]),
    ],
)
def test_a_zero_shows_only_where_it_is_known(fields, orphan_kinds):
    assert [
        topic.kind for topic in topics(report(**fields)) if topic.kind in ("orphans", "unconfirmed")
    ] == orphan_kinds


@given(st.lists(st.integers(0, 10**6), max_size=600))
def test_depth_bars_are_few_and_lose_no_page(depths):
    bars = depth_bars(depths)
    assert len(bars) <= 16
    assert sum(pages for _, pages in bars) == sum(depths)


def test_depth_labels():
    assert depth_bars([1] * 25)[9:] == [("9", 1), ("10–19", 10), ("20–24", 5)]


@pytest.mark.parametrize(("pages", "scale"), [(0, 1), (100, 1), (101, 2), (4000, 50), (10**6, 10_000)])
def test_dot_scale(pages, scale):
    assert pages_per_dot([SiteSection(url("/"), pages, 0)]) == scale
