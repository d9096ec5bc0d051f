from sitemapper.cli.declaring import Command, argument
from sitemapper.cli.printing import change_printer, finish
from sitemapper.settings import Settings


def run(settings: Settings, file: str) -> int:
    """Publish a sitemap from a list of URLs, with no crawl."""
    from sitemapper.jobs.building import run_build

    return finish(run_build(file, settings, change_printer(settings)), settings, is_crawl=False)


command = Command(
    name="build",
    run=run,
    own=[argument("file", "Text, CSV, JSON Lines or any sitemap; `-` is standard input.")],
    settings=[
        *("Files", "Addresses", "strip_param", "keep_param", "timeout", "retries", "Access"),
        *("Output", "-news_name", "-restart", "Search engines", "Messages"),
    ],
    examples=["urls.txt --out public", "pages.csv --format rss"],
)
