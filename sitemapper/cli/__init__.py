"""The command. Each subcommand reads the settings, calls a job and prints."""

import atexit
import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["--version"]:  # Monitoring and installers ask often, and need not wait for any library.
        from crawler.version import __version__

        print(f"sitemapper {__version__}")
        return
    gc.set_threshold(50_000)  # Imports and jobs make millions of objects, and few cycles.
    atexit.register(gc.freeze)  # The last collection would take 0.1 s to free what the system frees anyway.
    from sitemapper.cli.streams import open_missing_streams

    open_missing_streams()
    from sitemapper.cli.app import make_app

    # On Windows, typer would expand patterns such as --exclude '/tag/*' and --log '*.gz' into file names.
    make_app(*sys.argv[1:2])(prog_name="sitemapper", windows_expand_args=False)
