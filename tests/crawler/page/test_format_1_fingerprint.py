"""Each number is the fingerprint that version 1.0 took of that page. One that differs would move dates on upgrade."""

import pytest

from crawler.page.facts import Extra, ParserSetup, Source
from crawler.page.parse import PageParser
from crawler.urls.scope import Scope

ORIGIN = "http://shop.test"
PAGES = {
    "plain": (103998550903700720, '<title>Tea</title><p>Green tea, <a href="/black#top">black tea</a>.</p>'),
    "main": (
        4512817509996132391,
        '<title>Tea</title><nav><a href="/">Home</a></nav><main><h1>Tea</h1><aside>Ad</aside></main><p>Outside',
    ),
    "named-regions": (
        6476831830388050752,
        '<div id="header">Shop</div><div id="content"><p>Tea</p><ul class="relatedPosts"><li>Pot</ul></div>',
    ),
    "mistaken-region": (
        2687664312055288542,
        '<main><div class="ad-description">A teapot, hardly used, with its lid.</div></main>',
    ),
    "widget": (3681128826819802386, '<main><p>Tea</p><h3>Recent posts</h3><ul><li><a href="/new">New</a></ul></main>'),
    "ages": (
        4969708332204732376,
        "<main><p>Posted 3 days ago at 10:20:30</p><p>۵ روز پیش</p><p>1,024 views</p><p>© 2024</p></main>",
    ),
    "tokens": (
        7078340613372142428,
        '<a href="/a?id=1&amp;ver=2&amp;utm_source=x">A</a><a href="/b;jsessionid=1" rel="nofollow">B</a>',
    ),
    "repeated-parameter": (1942189665125922691, '<a href="/tea?size=1&amp;size=1">Small</a>'),
    "images": (
        1955726787246757875,
        '<img src="/a.1f2e3d4c.jpg?v=2"><img data-src="b.png"><img srcset="c.jpg 1x, d.jpg 2x"><img src=e width=1>',
    ),
    "video": (5056650980316421619, '<p>Pouring</p><video src="/pour.mp4" poster="/pour.jpg"></video>'),
    "streamed": (
        6767013865083915726,
        '<main><template id="B:0"></template>Loading</main><div hidden id="S:0"><p>Tea</p></div>',
    ),
    "windows-1256": (4416182053444515954, '<meta charset="windows-1256"><p>سلام</p><img src="/photo.php?name=سلام">'),
}


@pytest.mark.parametrize("name", PAGES)
def test_it_is_what_version_1_took(name):
    fingerprint, html = PAGES[name]
    body, charset = (html.encode(name), None) if name == "windows-1256" else (html.encode(), "utf-8")
    source = Source(ORIGIN + "/a/b", "/a/b", body, charset, extras=Extra.FORMAT_1_FINGERPRINT)
    assert PageParser(ParserSetup(Scope(ORIGIN, ORIGIN))).parse(source).format_1_fingerprint == fingerprint
