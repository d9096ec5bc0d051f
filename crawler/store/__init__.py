"""The frontier, pages and links in SQLite."""
