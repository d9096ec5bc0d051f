"""The crawl loop and the parser pool."""
