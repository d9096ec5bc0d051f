"""Whatever knows the URLs of a site besides its links: access logs, a document root, lists and exports."""
