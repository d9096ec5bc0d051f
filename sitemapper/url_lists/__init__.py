"""The lists of URLs that people hand us: text, CSV, JSON and zip, for `build`, `--seed` and `--urls`."""
