from sitemapper.cli.declaring import START_URL, Command
from sitemapper.cli.printing import change_printer, finish
from sitemapper.cli.progress import progress_line
from sitemapper.cli.running import run_async
from sitemapper.settings import Settings


def run(settings: Settings) -> int:
    """Crawl a site and publish its sitemap. Run the same command again to update it."""
    from sitemapper.jobs.generating import run_crawl

    with progress_line(settings) as on_progress:
        summary = run_async(run_crawl(settings, on_progress, change_printer(settings)))
    return finish(summary, settings, is_crawl=True)


command = Command(
    name="crawl",
    run=run,
    own=[START_URL],
    settings=["Files", "Addresses", "Scope", "Speed", "Access", "Output", "Search engines", "JavaScript", "Messages"],
    most_used=[
        *("out", "dry_run", "quiet", "config", "adopt"),
        *("exclude", "unlist", "always_list", "public_url", "render"),
    ],
    examples=[
        "example.com",
        "https://example.com --out /var/www/html --quiet",
        "./public --public-url https://example.com --out public",
        "http://localhost:8000 --public-url https://example.com --exclude '/tag/*'",
    ],
)
