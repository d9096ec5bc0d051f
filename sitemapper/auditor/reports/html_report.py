"""The report for a site's owner: one HTML file that needs no network.

Counts, explanations and pictures are plain HTML. Rows are JSON, of which the page's script draws a few at a time.
"""

import base64
import hashlib
from collections.abc import Iterable
from functools import partial
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from crawler.urls.spelling import readable
from sitemapper.auditor.messages import Catalogue
from sitemapper.auditor.report import Broken, Caveat, Report
from sitemapper.auditor.reports.charts import depth_bars, pages_per_dot
from sitemapper.auditor.reports.html_cells import MAX_ROWS, FindingTables, script_json
from sitemapper.auditor.reports.output import LinkingPages, report_file
from sitemapper.auditor.reports.topics import topics

_NOTICES = ("sitemap_unreadable", "not_listable")  # The caveats that belong on the first screen.
_MAX_KINDS = 200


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
