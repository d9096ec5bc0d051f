"""Telling search engines: robots.txt, IndexNow and Search Console."""
