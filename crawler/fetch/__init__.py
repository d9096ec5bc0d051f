"""HTTP, retries, pacing and the browser."""
