"""Entries to bytes: sitemap XML and feeds."""
