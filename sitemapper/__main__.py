"""`python -m sitemapper`."""

from sitemapper.cli import main

main()
