"""Closed streams, short flags, help, and JSON when a run fails."""

import os
import re
from datetime import datetime

import pytest

from crawler.options import flag, options_of
from sitemapper.settings import Settings
from tests.support.site import Answer


def test_a_crawl_publishes_though_nobody_reads_what_it_prints(site, command):
    paths = ["/", *(f"/{'long-name-' * 90}{n}" for n in range(20))]
    for path in paths:
        site.page(path, paths[1:] if path == "/" else [], head='<link rel="canonical" href="file:///warned-of">')
    reader, writer = os.pipe()
    os.close(reader)
    with command.started(*command.crawl_line("-v"), stdout=writer, stderr=writer) as process:
        os.close(writer)
        assert process.wait(60) == 0
    assert command.listed() == set(paths)


def test_findings_keep_their_exit_code_when_the_reader_has_gone(command):
    (command.workspace / "bad.xml").write_text("<urlset>")
    with command.started("validate", "bad.xml") as process:
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (1, "")


def test_a_crawl_needs_no_standard_stream(site, command):
    paths = site.pages(2)
    command.run("crawl", site.url(), "-o", command.folder, preexec_fn=lambda: os.closerange(0, 3))
    assert command.listed() == set(paths)


@pytest.mark.parametrize("arguments", [["-h"], ["crawl", "-h"]])
def test_help_shows_no_python_types(command, arguments):
    assert "--help" in command.run(*arguments).stdout
    assert not re.search("<(bool|str)>", command.stdout)


def test_the_help_of_crawl_opens_with_ten_flags_and_groups_the_rest(command):
    panels = command.run("crawl", "--help").stdout.split("╭")[2:]  # After the usage and the argument.
    first, *others = (re.findall(r"(?m)^│ (--[\w-]+)", panel) for panel in panels)
    assert first == [
        *("--out", "--dry-run", "--quiet", "--config", "--adopt"),
        *("--exclude", "--unlist", "--always-list", "--public-url", "--render", "--help"),
    ]
    options = [it for it in options_of(Settings).values() if it.group not in ("Audit", "File only")]
    expected = {flag(option.name) for option in options} - {*first, "--url"}
    assert sorted(name for panel in others for name in panel) == sorted(expected)


def test_only_a_near_flag_is_suggested(command):
    assert "--exclude" in command.run("crawl", "--exlude", "/a", exit=2).stderr
    assert command.run("crawl", "--sort", "--json", exit=2).json["error"] == "No such option: --sort"


def test_a_failure_is_an_object_that_names_the_site_and_the_time(site, command):
    site.routes["/"] = Answer(status=404)
    failure = command.crawl("--json", "-q", exit=3).json
    assert (failure["exit"], failure["url"], f"Error: {failure['error']}\n") == (3, site.url(), command.stderr)
    assert datetime.fromisoformat(failure["time"]).tzinfo
    assert "--rate" in command.crawl("--json", "--rate", "fast", exit=2).json["error"]
