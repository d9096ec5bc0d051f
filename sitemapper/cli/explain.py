from crawler.urls.spelling import readable
from sitemapper.cli.declaring import Command, argument
from sitemapper.cli.printing import print_json
from sitemapper.exits import Exit
from sitemapper.jobs.explaining import Explanation, explain
from sitemapper.settings import Settings


def run(settings: Settings, address: str) -> int:
    """Say why a URL is or is not listed, and how links lead to it. Uses no network."""
    answer = explain(address, settings)
    if settings.json:
        print_json(answer)
        return Exit.DONE
    print(readable(answer.url))
    print(_verdict(answer))
    print(readable(answer.message))
    if answer.news:
        print(readable(answer.news))
    if answer.edit and answer.edited_at:
        print(f"Last edit, seen on {answer.edited_at:%Y-%m-%d at %H:%M} UTC: {readable(answer.edit)}.")
    for change in answer.ignored:
        print(f'Ignored a change in "{readable(change.text)}": {change.why}.')
    if len(answer.path) > 1:
        print("Shortest way from the start page:", *map(readable, answer.path), sep="\n  ")
    return Exit.DONE


def _verdict(answer: Explanation) -> str:
    if not answer.listed:
        return "It would be listed." if answer.would_be_listed else f"Not listed ({answer.reason})."
    date = f"lastmod {answer.lastmod}" if answer.lastmod else "no lastmod"
    listed = f"Listed in {answer.file or 'the sitemap'}, with {date}."
    return listed if answer.would_be_listed else f"{listed} It would be removed."


command = Command(
    name="explain",
    run=run,
    own=[argument("address", "A URL of the site, or just its path.")],
    settings=["Files", "-adopt", "json"],
    examples=["https://example.com/about", "/about --out /var/www/html"],
)
