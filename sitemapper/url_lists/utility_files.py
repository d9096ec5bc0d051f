"""Files that answer 200 and that nothing should link to or list: error pages and proofs of ownership."""

import re

# Only at the top, in a language's folder or in an errors folder, since /posts/404.html is a post.
_ERROR_PAGE = r"""
    (?:[a-z]{2}(?:-[a-z]{2})?/|_?errors?(?:[-_]?(?:pages|docs))?/)?
    (?: (?:404|50x|_?not-?found|error[-_]?404)(?:\.[sx]?html?|/|/index\.html?)?
      | (?:error[-_]?)?(?:40[013x]|410|422|429|50[0234])\.[sx]?html?
    )
"""
# Google, Yandex, Naver, Baidu, Pinterest, and Facebook, whose file is named with the token alone.
_OWNERSHIP_FILE = r"""
    (?: (?:google|yandex_|naver)[0-9a-f]{16,} | baidu_verify_[\w-]+ | pinterest-[0-9a-f]{5}
      | (?=[a-z]*\d[a-z]+\d[a-z]+\d)[a-z0-9]{30}
    )\.html
"""
_UTILITY_FILE = re.compile(f"{_ERROR_PAGE}|{_OWNERSHIP_FILE}", re.VERBOSE | re.IGNORECASE)


def is_utility_file(path: str, folder: str = "/") -> bool:
    """`folder` is where the site starts, such as /docs/. It may have an error page of its own."""
    return bool(_UTILITY_FILE.fullmatch(path.removeprefix(folder).removeprefix("/")))
