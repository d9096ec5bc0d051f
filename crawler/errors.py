"""Why a run cannot go on. A page that fails is an ordinary result, not an error."""


class Error(Exception):
    """The base of our errors. The message names the cause and the remedy."""


class InputError(Error):
    """A setting, or a file that the user gave, cannot be used."""


class SiteError(Error):
    """The site could not be crawled, or has nothing to list."""
