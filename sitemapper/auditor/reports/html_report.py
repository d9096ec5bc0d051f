"""The report for a site's owner: one HTML file that needs no network.

Counts, explanations and pictures are plain HTML. Rows are JSON, of which the page's script draws a few at a time.
"""

import base64
import hashlib
import itertools
from collections.abc import Iterable
from functools import partial
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from crawler.urls.spelling import readable
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.report import Broken, Caveat, Report, SiteSection
from sitemapper.auditor.reports.data import LinkingPages, report_file
from sitemapper.auditor.reports.html_tables import MAX_ROWS, FindingTables, script_json, topics

_NOTICES = ("sitemap_unreadable", "not_listable")  # The caveats that belong on the first screen.
_MAX_KINDS = 200
_SINGLE_DEPTHS = 10
_MOST_DOTS = 100


def _first_linking_pages(link: Broken) -> Iterable[tuple[str, str]]:
    return zip(link.linked_from, link.anchor_texts, strict=True)


def write_html(
    report: Report, path: Path, language: str = "en", linking_pages: LinkingPages = _first_linking_pages
) -> None:
    """Each table holds the first MAX_ROWS findings of its kind, and says so if there are more."""
    words = Catalogue(language)
    tables = FindingTables(report, words, linking_pages)
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: words.number(value) if isinstance(value, int) else value,
    )
    environment.filters.update(csp_hash=_csp_hash, readable=readable, script_json=script_json)
    environment.globals.update(say=partial(_say, words), say_caveat=partial(_say_caveat, words))
    page = environment.from_string(_asset("report.html.jinja")).generate(
        report=report,
        words=words,
        tables=tables,
        topics=topics(report),
        bars=depth_bars(report.depths),
        pages_per_dot=pages_per_dot(report.sections),
        notices=[caveat for caveat in report.caveats if caveat.code in _NOTICES],
        max_rows=MAX_ROWS,
        max_kinds=_MAX_KINDS,
        style=_asset("report.css"),
        script=_asset("text.js") + _asset("report.js"),
    )
    with report_file(path) as stream:
        stream.writelines(page)


def depth_bars(depths: list[int]) -> list[tuple[str, int]]:
    """Labels and page counts. Past the first depths each bar spans twice the last, so hundreds fit in a few."""
    bars = []
    first = 0
    while first < len(depths):
        end = min(first + 1 if first < _SINGLE_DEPTHS else first * 2, len(depths))
        bars.append((str(first) if end == first + 1 else f"{first}–{end - 1}", sum(depths[first:end])))
        first = end
    return bars


def pages_per_dot(sections: list[SiteSection]) -> int:
    """The smallest of 1, 2, 5, 10, 20, ... at which the largest section fits its tile."""
    largest = max((section.linked + section.orphans for section in sections), default=0)
    scales = (step * 10**power for power in itertools.count() for step in (1, 2, 5))
    return int(next(scale for scale in scales if largest <= scale * _MOST_DOTS))


def _say(words: Catalogue, key: str, count: int | None = None, /, **values: object) -> Markup:
    """A message as HTML."""
    template = escape(words.template(key, count))
    values = {"count": count, **values}
    return template.format(**{name: words.number(v) if isinstance(v, int) else v for name, v in values.items()})


def _say_caveat(words: Catalogue, caveat: Caveat) -> Markup:
    values = words.caveat_values(caveat)
    values["url"] = Markup("<span data-address>{}</span>").format(values["url"])
    values["detail"] = Markup("<bdi data-prose>{}</bdi>").format(values["detail"])
    return _say(words, f"caveats.{caveat.code}", caveat.count, **values)


def _asset(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


def _csp_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
