"""A state and a sitemap that version 1.1 wrote."""
