"""An audit's findings as JSON, CSV or HTML. Only `html_report` loads a template engine."""
