import sys

from crawler.urls.spelling import printable
from sitemapper.cli.declaring import Command, argument
from sitemapper.cli.printing import print_json
from sitemapper.cli.running import Exit
from sitemapper.settings import Settings

SOURCE = argument("source", "A sitemap, index or feed (a file, a URL, or `-` for standard input), or a site's URL.")


def run(settings: Settings, source: str) -> int:
    """Print the URLs of a sitemap, or of a site's sitemaps, in order. With --json, one entry on each line."""
    from sitemapper.downloads import on_their_own
    from sitemapper.formats.reader import read_entries

    for entry in read_entries(source, on_their_own(source, settings)):
        if settings.json:
            print_json(entry, indent=None)
        else:
            sys.stdout.write(printable(entry.loc) + "\n")
    return Exit.DONE


command = Command(
    name="urls",
    run=run,
    own=[SOURCE],
    settings=["timeout", "retries", "Access", "json", "quiet"],
    examples=["https://example.com", "sitemap/sitemap.xml --json"],
)
