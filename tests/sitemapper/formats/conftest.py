import io
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from crawler.errors import SiteError


@pytest.fixture
def download(site, other_site):
    def fetch(url):
        assert url.startswith((site.url(), other_site.url())), "only the test's own servers may be asked"
        try:
            with urlopen(url) as answer:
                return io.BytesIO(answer.read())
        except HTTPError as error:
            error.close()
            raise SiteError(f"{url} answered {error.code}.") from error

    return fetch
