"""Whether a site serves the sitemap that was written for it."""

import gzip
import zlib
from collections.abc import Collection, Mapping

from msgspec.structs import replace
from xxhash import xxh3_128

from crawler.errors import Error
from crawler.urls.spelling import readable
from sitemapper.downloads import direct_download
from sitemapper.formats.entry import MAX_BYTES_PER_FILE
from sitemapper.publish.folder import INDEX
from sitemapper.settings import Settings


def why_not_served(index_url: str, digests: Mapping[str, Collection[str]], settings: Settings) -> str | None:
    """The first fault. `digests` are those of our files, by name."""
    # Search engines have no credentials, and those of one site must not go to all the others.
    as_stranger = replace(settings, url=index_url, public_url=None, auth=None, cookie=(), header=())
    download = direct_download(index_url, as_stranger)
    for name in sorted((name for name in digests if ".xml" in name), key=lambda name: (name != INDEX, name)):
        url, digest, size = index_url.removesuffix(INDEX) + name, xxh3_128(), 0
        try:
            with download(url) as file:
                is_packed = file.read(2) == b"\x1f\x8b"  # A server may have unpacked it.
                file.seek(0)
                content = gzip.open(file) if is_packed else file  # noqa: SIM115
                while size <= MAX_BYTES_PER_FILE and (block := content.read(1 << 20)):
                    digest.update(block)
                    size += len(block)
        except Error as error:
            return str(error)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return f"{readable(url)} is damaged. Upload it again, as a binary file."
        if digest.hexdigest() not in digests[name]:
            return f"{readable(url)} is not the file that was written. Check --out, the upload, and any cache."
    return None
