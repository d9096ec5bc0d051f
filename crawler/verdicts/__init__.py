"""Ordered passes that give each URL its final reason, once the whole crawl is known."""
