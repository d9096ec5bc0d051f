"""Sitemaps, indexes and feeds to entries, leniently."""
