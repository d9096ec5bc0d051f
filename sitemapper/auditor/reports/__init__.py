"""An audit's findings as JSON, CSV or HTML. Import the module that is needed: only HTML loads a template engine."""
