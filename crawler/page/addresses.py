"""Addresses without the parts that change by themselves: tokens, cache-busters and deployment stamps."""

import re

from crawler.urls.spelling import identity, split_origin

_TOKEN_PARAMETER = re.compile(
    r"(?:[\w-]*(?:nonce|token|csrf|signature|credential|expires)[\w-]*|x-amz-.*|ver|_|ts|cb|rand\w*|rnd"
    r"|time(?:stamp)?|cache\w*|sig|dpl)=.*|v=[\d.]+|(?:t=)?[\d.]{9,}"
    r"|(?!(?:id|[ug]uid|file|img|image)=)[^=]*=(?=[A-Za-z_]*\d)\w{16,}",
    re.IGNORECASE,
)
# A build's hash before the extension, or a folder named after a deployment, as in /static/version1700000001/a.png.
_STAMP_IN_PATH = re.compile(r"(?<=[.-])(?=\d*[a-f])[0-9a-f]{8,32}(?=\.\w+$)|(?<=/)(?:[a-z]*\d{10,}|[0-9a-f]{32,})(?=/)")
_MEDIA = "jpe?g|png|gif|webp|avif|svg|bmp|mp4|webm"
_MEDIA_FILE = re.compile(rf"\.(?:{_MEDIA})$", re.IGNORECASE)
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)$", re.IGNORECASE)
_ABOUT_A_PICTURE = re.compile(r"/[^/]*(?::|%3A)[^/]*$|/(?:blob|src)/", re.IGNORECASE)
_NAMES_A_FILE = re.compile(rf"\.(?:{_MEDIA}|pdf|zip|gz|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|mp3)(?![^?&])", re.IGNORECASE)


def steady_link(address: str) -> str:
    """`address` is a path on the site or a URL elsewhere. Its parameters come out in order."""
    location, _, query = address.partition("?")
    kept = "&".join(sorted(pair for pair in query.split("&") if pair and not _TOKEN_PARAMETER.fullmatch(pair)))
    steady = f"{location}?{kept}" if kept else location
    return identity(steady) if steady.startswith("/") else steady


def steady_media(url: str) -> str:
    return without_stamps(media_path(url))


def media_path(url: str) -> str:
    """Without its host. A file's query only sizes or signs it, while a script's may name the file."""
    location, mark, query = split_origin(url)[1].partition("?")
    return location if _MEDIA_FILE.search(location) else steady_link(location + mark + query)


def without_stamps(path: str) -> str:
    """For comparing two nights. In one night, what looks like a stamp may be all that tells two photos apart."""
    location, mark, query = path.partition("?")
    return _STAMP_IN_PATH.sub("", location) + mark + query


def is_picture(href: str) -> bool:
    """Not the page that a wiki or a repository gives a picture, such as /wiki/File:Tea.jpg or /blob/main/tea.jpg."""
    return bool(_PICTURE_FILE.search(href.partition("?")[0])) and not _ABOUT_A_PICTURE.search(href)


def names_a_file(link: str) -> bool:
    """The page that a wiki gives an image, such as /wiki/File:Tea.jpg, counts as one."""
    return link[0] == "/" and bool(_NAMES_A_FILE.search(link))


def is_another_page(link: str, page: str) -> bool:
    return link[0] == "/" and link != page and not names_a_file(link)
