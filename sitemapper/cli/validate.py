from collections import Counter

from crawler.urls.spelling import printable
from sitemapper.cli.declaring import Command
from sitemapper.cli.printing import counted, print_json
from sitemapper.cli.urls import SOURCE
from sitemapper.exits import Exit
from sitemapper.settings import Settings


def run(settings: Settings, source: str) -> int:
    """Check a sitemap or index against the protocol and Google's rules."""
    from sitemapper.downloads import direct_download
    from sitemapper.formats.validate.validator import validate

    counts: Counter[str] = Counter()
    kept = []
    for fault in validate(source, direct_download(source, settings)):
        counts[fault.severity] += fault.count
        if settings.json:
            kept.append(fault)
        elif fault.severity == "error" or not settings.quiet:
            place = f"{fault.file}, line {fault.line}" if fault.line else fault.file
            print(printable(f"{place}: {fault.severity}: {fault.message}. {fault.remedy}"))
    errors, warnings = counts["error"], counts["warning"]
    if settings.json:
        print_json({"valid": not errors, "errors": errors, "warnings": warnings, "faults": kept})
    elif errors or not settings.quiet:
        print(f"{'Not valid' if errors else 'Valid'}: {counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    return Exit.FINDINGS if errors else Exit.DONE


command = Command(
    name="validate",
    run=run,
    own=[SOURCE],
    settings=["timeout", "retries", "Access", "json", "quiet"],
    examples=["sitemap/sitemap.xml", "https://example.com/sitemap.xml"],
)
