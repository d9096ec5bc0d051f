"""Sitemap entries, and how they are written, read and validated. No crawling."""
