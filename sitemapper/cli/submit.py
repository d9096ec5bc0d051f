import typer

from sitemapper.cli.declaring import Command, parameter
from sitemapper.cli.printing import print_json
from sitemapper.cli.running import run_async
from sitemapper.cli.streams import tell
from sitemapper.exits import Exit
from sitemapper.settings import Settings


def run(settings: Settings, everything: bool) -> int:
    """Tell Search Console about the sitemap, and send IndexNow the URLs that have changed."""
    from sitemapper.jobs.announcing import submit

    done, failed = run_async(submit(settings, everything=everything))
    if settings.json:
        print_json({"announced": done, "announce_errors": failed})
    elif not settings.quiet and (done or not failed):
        print("\n".join(done) or "There is nothing new to announce.")
    for error in failed:
        tell(f"Error: {error}")
    return Exit.NOT_ANNOUNCED if failed else Exit.DONE


command = Command(
    name="submit",
    run=run,
    own=[parameter("everything", bool, typer.Option("--all", help="Send IndexNow every published URL."), False)],
    settings=["Files", "-adopt", "Search engines", "timeout", "user_agent", "proxy", "ca_bundle", "json", "quiet"],
    examples=["--out /var/www/html --search-console-key account.json", "--config site.toml --all"],
)
