"""Sitemaps and feeds checked strictly against the protocol and Google's rules."""
