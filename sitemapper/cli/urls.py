import sys

from crawler.urls.spelling import printable
from sitemapper.cli.declaring import Command, argument
from sitemapper.cli.printing import as_json
from sitemapper.exits import Exit
from sitemapper.settings import Settings

SOURCE = argument("source", "A sitemap, index or feed (a file, a URL, or `-` for standard input), or a site's URL.")


def run(settings: Settings, source: str) -> int:
    """Print the URLs of a sitemap, or of a site's sitemaps, in order. With --json, one entry on each line."""
    from sitemapper.downloads import direct_download
    from sitemapper.formats.read.reader import read_whole

    for entry in read_whole(source, direct_download(source, settings)):
        sys.stdout.write((as_json(entry, indent=None) if settings.json else printable(entry.loc)) + "\n")
    return Exit.DONE


command = Command(
    name="urls",
    run=run,
    own=[SOURCE],
    only_prints=True,
    settings=["timeout", "retries", "Access", "json", "quiet"],
    examples=["https://example.com", "sitemap/sitemap.xml --json"],
)
