"""A state and an output folder that Sitemapper 1.0 left, the site that they are of, and the script that made them."""
