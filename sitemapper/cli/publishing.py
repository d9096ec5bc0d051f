"""`crawl`, `build` and `submit`. Each imports its own job, since `build` must not wait for the crawler to load."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crawler import clock
from crawler.urls.spelling import printable, readable
from sitemapper.cli.app import START_URL, Command
from sitemapper.cli.printing import counted, print_json, progress_line
from sitemapper.cli.running import loading, run_async
from sitemapper.cli.streams import check_stdout, tell
from sitemapper.errors import Exit, remedy_for
from sitemapper.publish.summary import Summary
from sitemapper.settings import Settings

_SHOWN_FILES = 6
_SHOWN_KINDS = 5
_SIGNS = {"added": "+", "changed": "~", "removed": "-"}
_FILE = Argument(metavar="FILE", help="Text, CSV, JSON Lines or any sitemap; `-` is standard input.")
_ALL = Option("--all", help="Send IndexNow every published URL.")


@Command(
    url_help=START_URL,
    settings="Files, Addresses, Scope, Speed, Access, Output, Search engines, JavaScript, Messages",
    most_used="out, dry_run, quiet, config, adopt, exclude, unlist, always_list, public_url, render",
    examples=[
        "example.com",
        "https://example.com --out /var/www/html --quiet",
        "./public --public-url https://example.com --out public",
        "http://localhost:8000 --public-url https://example.com --exclude '/tag/*'",
    ],
)
def crawl(settings: Settings) -> int:
    """Crawl a site and publish its sitemap. Run the same command again to update it."""
    with loading():
        from sitemapper.jobs.generating import run_crawl

    with progress_line(settings) as on_progress:
        summary = run_async(run_crawl(settings, on_progress, _change_printer(settings)))
    return _finish(summary, settings, is_crawl=True)


@Command(
    settings="Files, Addresses, strip_param, keep_param, timeout, retries, Access, Output, -news_name, -restart, "
    "Search engines, Messages",
    examples=["urls.txt --out public", "pages.csv --format rss"],
)
def build(settings: Settings, file: Annotated[str, _FILE]) -> int:
    """Publish a sitemap from a list of URLs, with no crawl."""
    with loading():
        from sitemapper.jobs.building import run_build

    return _finish(run_build(file, settings, _change_printer(settings)), settings, is_crawl=False)


@Command(
    settings="Files, -adopt, Search engines, timeout, user_agent, proxy, ca_bundle, json, quiet",
    examples=["--out /var/www/html --search-console-key account.json", "--config site.toml --all"],
)
def submit(settings: Settings, everything: Annotated[bool, _ALL] = False) -> int:
    """Tell Search Console about the sitemap, and send IndexNow the URLs that have changed."""
    from sitemapper.jobs import announcing

    done, failed = run_async(announcing.submit(settings, everything=everything))
    if settings.json:
        print_json({"announced": done, "announce_errors": failed})
    elif not settings.quiet and (done or not failed):
        print("\n".join(done) or "There is nothing new to announce.")
    for error in failed:
        tell(f"Error: {error}")
    return Exit.NOT_ANNOUNCED if failed else Exit.DONE


def _change_printer(settings: Settings) -> Callable[[str, str, str | None], None] | None:
    """For --verbose. The changes may be millions, so they are printed as they are found, ahead of the summary."""
    if not settings.verbose or settings.quiet:
        return None
    write = tell if settings.json else print
    return lambda kind, url, reason: write(_change_line(kind, url, reason))


def _change_line(kind: str, url: str, reason: str | None) -> str:
    return f"{_SIGNS[kind]} {readable(url)}" + (f" ({reason})" if reason else "")


def _finish(summary: Summary, settings: Settings, *, is_crawl: bool) -> Exit:
    if settings.json:
        print_json(summary)
    elif not settings.quiet:
        print("\n".join(_lines(summary, settings, is_crawl)))
    for error in summary.announce_errors:
        tell(f"Error: The sitemap is published, but not announced. {error}")
    try:
        check_stdout()
    except OSError as error:
        if summary.dry_run:
            raise
        tell(f"Error: The sitemap is published, but the summary was not printed: {error.strerror}. {remedy_for(error)}")
        return Exit.NOT_ANNOUNCED
    return Exit.NOT_ANNOUNCED if summary.announce_errors else Exit.DONE


def _lines(summary: Summary, settings: Settings, is_crawl: bool) -> Iterator[str]:
    requests = f" after {counted(summary.requests, 'request')}" if summary.requests else ""
    yield (
        f"{'Would list' if summary.dry_run else 'Listed'} {counted(summary.listed, 'URL')}{requests}: "
        f"{summary.added:,} added, {summary.changed:,} changed, {summary.removed:,} removed."
    )
    if summary.moved:
        yield f"{counted(summary.moved, 'page')} moved to a new address, and kept any date."
    if summary.added < summary.listed and not settings.verbose:
        for kind, examples in summary.change_examples.items():
            yield from ("  " + _change_line(kind, url, summary.removal_reasons.get(url)) for url in examples)
            if more := getattr(summary, kind) - len(examples):
                yield f"  {_SIGNS[kind]} and {more:,} more (--verbose prints them all)"
    if not summary.complete:
        yield "The crawl stopped at --max-pages or --max-time. Published pages that it did not reach stay listed."
    if summary.unasked and summary.oldest_check:
        days = round((clock.now() - datetime.fromisoformat(summary.oldest_check).timestamp()) / clock.DAY_S)
        old = counted(days, "day") if days > 0 else "less than a day"
        yield f"This run did not check {counted(summary.unasked, 'known page')}. The oldest check is {old} old."
    if summary.news:
        yield f"The news sitemap has {counted(summary.news, 'article')}."
    elif is_crawl and settings.wants_news:
        yield "No page is an article of the last two days, so there is no news file. `sitemapper explain URL` says why."
    if summary.videos_left_out:
        yield f"Left out {counted(summary.videos_left_out, 'video')} without a required field, such as a thumbnail."
    for name in map(readable, summary.session_params):
        yield f"The parameter {name} acts as a session ID, and is left out of URLs. --keep-param keeps it."
    if summary.left_out:
        yield "\nLeft out, with an example of each reason:"
        digits, letters = len(f"{max(summary.left_out.values()):,}"), max(map(len, summary.left_out))
        for reason, count in summary.left_out.items():
            yield f"  {count:>{digits},} {reason:<{letters}}  {_short(summary.left_out_examples[reason])}"
    if is_crawl:  # `pages` knows nothing of the rows that `build` left out.
        yield f"To see every URL and its reason: {_pages_command(summary, settings)} > pages.csv"
    yield from _judgement_lines(summary, _pages_command(summary, settings))
    yield ""
    yield from _file_lines(summary)
    yield from summary.announced
    if not summary.dry_run and not settings.update_robots:
        yield "For robots.txt:"
        yield from (f"  Sitemap: {url}" for url in summary.sitemap_urls)


def _pages_command(summary: Summary, settings: Settings) -> str:
    where = ["--state", settings.state] if settings.state else [summary.url]
    if not settings.state and settings.is_out_named:
        where += ["--out", settings.out]
    return printable(shlex.join(["sitemapper", "pages", *where]))


def _short(url: str) -> str:
    text = readable(url)
    return text if len(text) <= 120 else text[:117] + "..."


def _judgement_lines(summary: Summary, pages: str) -> Iterator[str]:
    counts = Counter[str]()
    for row in summary.kinds:
        counts[row.kind] += row.count
    if largest := counts.most_common(_SHOWN_KINDS):
        yield "\nThe largest kinds that we judged to be no pages. If they are pages, add the flag:"
        digits = len(f"{largest[0][1]:,}")
        yield from (f"  {count:>{digits},}  --always-list {shlex.quote(kind)}" for kind, count in largest)
        yield f"To see the whole site by kind: {pages} --kinds"
    if summary.doubts:
        yield f"The menu, a seed or an adopted sitemap names {summary.doubts:,} of those left out: {pages} --doubts"


def _file_lines(summary: Summary) -> Iterator[str]:
    folder = readable(str(Path(summary.out)))
    if summary.dry_run:
        yield "This was a dry run, so no sitemap was written."
    elif not summary.written:
        yield f"The {counted(len(summary.files), 'file')} in {folder} are up to date, and were not touched."
    else:
        written = set(summary.written)
        names = [name for name in summary.files if name in written]
        more = f" and {len(names) - _SHOWN_FILES:,} more" if len(names) > _SHOWN_FILES else ""
        same = f" ({len(summary.files) - len(names):,} unchanged)" if len(names) < len(summary.files) else ""
        yield f"Wrote in {folder}: {', '.join(names[:_SHOWN_FILES])}{more}{same}"
