"""Running the scripts of a page in a browser, here or on a cluster."""
