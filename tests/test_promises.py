"""Every name that version 1.0 offered to programs. Later versions may add to these, and must keep them."""

import inspect
from datetime import date

import pytest
import typer

import crawler
import sitemapper
from crawler.reasons import Reason
from crawler.settings import CrawlSettings
from sitemapper.auditor.reports.data import COLUMNS
from sitemapper.cli.app import make_app
from sitemapper.errors import Exit
from sitemapper.publish.summary import Trap
from sitemapper.settings import Rule, Settings

ACCESS = "timeout retries user_agent header cookie auth proxy ca_bundle insecure"
CRAWLING = f"""{ACCESS} public_url include exclude exclude_regex max_depth max_pages max_time strip_param keep_param
    follow_nofollow ignore_robots not_trap concurrency rate workers render browser cluster"""
ANNOUNCING = "update_robots indexnow_key indexnow_endpoint search_console_key search_console_property"
PUBLISHING = f"""{ANNOUNCING} out state served_at max_urls_per_file max_bytes_per_file no_gzip no_images no_videos
    no_hreflang format max_loss force dry_run json quiet verbose"""
FLAGS = {
    "crawl": f"{CRAWLING} {PUBLISHING} seed drop_unlinked news_name restart",
    "audit": f"{CRAWLING} out state sitemap log docroot urls html csv fail_on json quiet verbose",
    "explain": "out state json",
    "build": f"{ACCESS} {PUBLISHING} public_url strip_param keep_param",
    "urls": f"{ACCESS} json quiet",
    "validate": f"{ACCESS} json quiet",
    "submit": f"{ANNOUNCING} all timeout user_agent proxy ca_bundle out state json quiet",
}
FINDINGS = {
    "orphans": "url title sources hits",
    "missing": "url title depth",
    "stale": "url reason status detail target",
    "broken": "url status reason linked_from anchor_texts links",
    "redirect_chains": "url hops",
    "deep": "url title depth linked_from",
    "single_link": "url title depth linked_from",
    "sections": "url linked orphans",
}


def lacking(names, offered):
    return set(names.split()) - set(offered)


@pytest.mark.parametrize(
    ("package", "names"),
    [
        (crawler, "Error InputError Page SiteError crawl"),
        (sitemapper, "BusyError Error InputError PublishError SiteError __version__"),
        (sitemapper, "Entry News SitemapWriter Video audit generate read validate"),
    ],
)
def test_exports(package, names):
    assert not lacking(names, (name for name in package.__all__ if hasattr(package, name)))


@pytest.mark.parametrize(
    ("function", "positional", "required", "optional"),
    [
        (crawler.crawl, "url", "url", "settings"),
        (sitemapper.generate, "url", "url", "settings"),
        (sitemapper.audit, "url", "url", "settings"),
        (sitemapper.read, "source", "source", "settings"),
        (sitemapper.validate, "source", "source", "settings"),
        (sitemapper.SitemapWriter, "out served_at", "out served_at", "max_urls_per_file max_bytes_per_file gzip force"),
        (sitemapper.Entry, "loc lastmod changefreq priority images videos news alternates title", "loc", ""),
        (sitemapper.Video, "", "thumbnail_loc title description", "content_loc player_loc duration publication_date"),
        (sitemapper.News, "", "name language publication_date title", ""),
        (crawler.Page, "", "url title depth noindex canonical images", ""),
    ],
)
def test_signatures(function, positional, required, optional):
    parameters = inspect.signature(function).parameters
    by_position = [name for name, it in parameters.items() if it.kind is it.POSITIONAL_OR_KEYWORD]
    assert by_position[: len(positional.split())] == positional.split()
    assert not lacking(optional, parameters)
    assert not lacking(required, parameters)
    needed = {name for name, it in parameters.items() if it.default is it.empty and it.kind is not it.VAR_KEYWORD}
    assert needed <= set(required.split())


@pytest.mark.parametrize("name", FLAGS)
def test_flags(name):
    parameters = typer.main.get_command(make_app(name)).commands[name].params
    offered = [flag.removeprefix("--").replace("-", "_") for parameter in parameters for flag in parameter.opts]
    assert not lacking(f"config {FLAGS[name]}", offered)


def test_config_keys():
    """They are also the library's keywords and, in capitals, the SITEMAPPER_* variables."""
    assert not lacking(f"url rule {FLAGS['crawl']} {FLAGS['audit']}", Settings.__struct_fields__)
    assert not lacking(CRAWLING, CrawlSettings.__struct_fields__)
    assert not lacking("match changefreq priority", Rule.__struct_fields__)


def test_exit_codes_reasons_and_csv_columns():
    codes = "DONE FINDINGS BAD_INPUT NOT_CRAWLED NOT_PUBLISHED BUSY NOT_ANNOUNCED INTERRUPTED TERMINATED"
    assert [Exit[name] for name in codes.split()] == [0, 1, 2, 3, 4, 5, 6, 130, 143]
    reasons = """ok noindex canonical duplicate soft_404 not_a_page too_large redirect redirect_loop not_found
        http_error forbidden rate_limited server_error timeout connection_error unreadable robots excluded nofollow
        too_deep too_long trap out_of_scope off_site not_reached unlinked"""
    assert not lacking(reasons, Reason)
    columns = "finding url address title status reason detail target hops sources hits depth linked_from anchor_text"
    assert list(COLUMNS[:15]) == [*columns.split(), "links"]


def test_the_keys_of_a_summary_an_explanation_and_a_fault(site, mapper):
    site.pages(1)
    summary = mapper.crawl().summary
    keys = """listed added changed removed requests complete failing videos_left_out left_out left_out_examples
        change_examples session_params traps out files written sitemap_urls dry_run announced announce_errors"""
    assert not lacking(keys, dir(summary))
    assert not lacking("pattern count example linked_from", Trap.__struct_fields__)
    assert not lacking("url listed reason message path status lastmod chunk", dir(mapper.explain("/")))
    (mapper.folder / "bad.xml").write_text("<urlset>")
    assert not lacking("file line severity message remedy", dir(next(sitemapper.validate(mapper.folder / "bad.xml"))))


def test_the_keys_of_a_report(site, mapper):
    site.page("/", ["/1", "/broken", "/old"])
    for depth in range(1, 8):
        site.page(f"/{depth}", [f"/{depth + 1}"])
    site.redirect("/old", "/older")
    site.redirect("/older", "/1")
    site.page("/orphan")
    site.text("/sitemap.xml", "\n".join(map(site.url, ["/", "/orphan", "/stale"])))
    report = mapper.audit()
    assert not lacking("url finished complete pages requests sources notes depths unconfirmed", dir(report))
    for kind, keys in FINDINGS.items():
        assert not lacking(keys, dir(next(iter(getattr(report, kind))))), kind


def test_the_writer_takes_a_day_as_the_date_of_news(tmp_path):
    news = sitemapper.News(name="The Times", language="en", publication_date=date(2026, 1, 2), title="Tea")
    with sitemapper.SitemapWriter(tmp_path, "https://example.com/", gzip=False) as writer:
        writer.add(sitemapper.Entry("https://example.com/tea", news=news))
    assert "<news:publication_date>2026-01-02<" in (tmp_path / "sitemap-00001.xml").read_text()
