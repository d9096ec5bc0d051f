"""HTTP, redirects, retries and the pace."""
