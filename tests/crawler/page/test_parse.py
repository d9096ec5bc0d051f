import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.page.directives import read_directives, read_link_header, read_refresh
from crawler.page.facts import Details, ParserSetup, Source, Wanted
from crawler.page.parse import PageParser
from crawler.urls.scope import Scope

SITE = "https://shop.test"


def parse(html, path="/a/b", charset=None, wanted=Wanted.FACTS, **headers):
    body = html if isinstance(html, bytes) else html.encode()
    named = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return PageParser(ParserSetup(Scope(SITE, SITE), with_anchor_texts=True)).parse(
        Source(SITE + path, path, body, charset, named, wanted)
    )


def details(html):
    return msgspec.msgpack.decode(parse(html).details, type=Details)


@pytest.mark.parametrize(
    ("html", "links"),
    [
        ('<A HREF="c#x">1</A><a href="c">2</a><a href="#top"></a><a>3</a>', ["/a/c"]),
        ('<base href="/lib/"><base href="/no/"><a href="z"></a>', ["/lib/z"]),
        ('<base href="https://other.test/"><a href="z"></a><a href="/y"></a>', []),
        ('<a href="http://www.shop.test/x"></a><a href="https://other.test/y"></a>', ["/x"]),
        ('<frameset><frame src="/menu"></frameset>', ["/menu"]),
        ('<map><area href="/b"></map><iframe src="/f"></iframe>', ["/b", "/f"]),
        ('<link rel="next" href="?p=2"><link rel="stylesheet" href="/s.css">', ["/a/b?p=2"]),
        ('<link rel="alternate" hreflang="fa" href="/fa"><link rel="alternate" href="/feed">', ["/fa"]),
        ('<meta http-equiv="refresh" content="5; url=/later">', ["/later"]),
        ('<body><noscript><a href="/plain">x</a></noscript>', ["/plain"]),
        ('<nav><a href="/n"></a></nav><main><a href="/m"></a></main>', ["/m", "/n"]),
        ("<script>'<a href=/js>'</script><!-- <a href=/old> --><a href='tel:1'></a>", []),
    ],
)
def test_links(html, links):
    assert sorted(parse(html).links) == links


def test_nofollow_links_are_kept_apart():
    page = parse('<a href="/x" rel="ugc NoFollow">buy</a><a href="/y">read</a>')
    assert (page.links, page.nofollow_links) == (["/y"], ["/x"])
    assert msgspec.msgpack.decode(page.details, type=Details).anchor_texts == ("read", "buy")
    assert parse('<meta name="robots" content="nofollow"><a href="/y"></a>').links == []


@pytest.mark.parametrize(
    ("head", "charset"), [("", "windows-1256"), ('<meta charset="cp1256">', None), ('<meta charset="utf-8">', "cp1256")]
)
def test_a_legacy_page_sends_its_path_in_utf_8_and_its_query_as_it_is(head, charset):
    page = parse(f'{head}<a href="/س?q=س"></a>'.encode("cp1256"), charset=charset)
    assert page.links == ["/%D8%B3?q=%D3"]


@pytest.mark.parametrize(
    ("html", "header", "canonical", "fault"),
    [
        ('<link rel="Canonical" href="c?utm_id=1">', "", "/a/c", None),
        ("", '</c>; rel="canonical", </d>; rel=preload', "/c", None),
        ('<link rel="canonical" href="https://other.test/">', "", "https://other.test/", None),
        ('<link rel="canonical" href="/%d8%b3">', "</%D8%B3>; rel=canonical", "/%D8%B3", None),
        ('<link rel="canonical" href="/c">', "</d>; rel=canonical", None, "it contradicts another"),
        ('<link rel="canonical" href="file:///c">', "", None, "it is not an http(s) URL"),
        ('<link rel="canonical" hreflang="fa" href="/c">', "", None, None),
        ('<body><p><link rel="canonical" href="/c">', "", "/c", None),
        ('<link rel="canonical" href="/c"><body><p><link rel="canonical" href="/d">', "", "/c", None),
        ('<noscript><img src="/p.gif"></noscript><link rel="canonical" href="/c">', "", "/c", None),
    ],
)
def test_canonical(html, header, canonical, fault):
    page = parse(html, link=header)
    assert (page.canonical, page.canonical_fault) == (canonical, fault)


@pytest.mark.parametrize(
    ("value", "noindex_from", "nofollow"),
    [
        ("NoIndex, follow", 0, False),
        ("noindex nofollow", 0, True),
        ("none", 0, True),
        ("googlebot: noindex, nofollow", 0, True),
        ("sitemapper: noindex", 0, False),
        ("bingbot: noindex, nofollow", None, False),
        ("max-image-preview: none", None, False),
        ("max-image-preview:large noindex", 0, False),
        ("nofollow max-image-preview: none", None, True),
        ("googlebot-news: noindex", None, False),
        ("max-snippet:-1, noindex", 0, False),
        ("unavailable_after: Fri, 25 Jun 2010 15:00:00 GMT, nofollow", 1277478000, True),
        ("unavailable_after: 2010-06-25", 1277424000, False),
        ("unavailable_after: soon", None, False),
    ],
)
def test_directives(value, noindex_from, nofollow):
    directives = read_directives([value])
    assert (directives.noindex_from, directives.nofollow) == (noindex_from, nofollow)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("0; URL='/a'", (0, "/a")), ("0,/a", (0, "/a")), ("10;url=/a", (10, "/a")), ("30", None), ("", None)],
)
def test_refresh(value, expected):
    assert read_refresh(value) == expected


@pytest.mark.parametrize(
    ("html", "images"),
    [
        ('<img src="/a.jpg" srcset="/big.jpg 2x"><img src="/a.jpg">', ["/a.jpg"]),
        ('<img src="/blank.gif" data-lazy-src="/a.jpg"><noscript><img src="/a.jpg"></noscript>', ["/a.jpg"]),
        ('<img srcset="/s,1.jpg 300w, /l,2.jpg 900w,/m.jpg 600w">', ["/l,2.jpg"]),
        ('<picture><source srcset="/a.webp"><img src="/a.jpg"></picture>', ["/a.jpg"]),
        ('<picture><source srcset="/a.webp"><img></picture>', ["/a.webp"]),
        ('<img src="data:image/gif;base64,R0"><img src="/p" width=1 height=1><img src="/q" style="width:0">', []),
        ('<img src="/a.jpg" data-src="/a_{width}x.jpg"><img src="/b_%7Bwidth%7D.jpg">', ["/a.jpg"]),
        ('<img src="/1.Ji.gif" data-pagespeed-lazy-src="/a.jpg"><img src="/x.png" data-lazyload="/a.jpg">', ["/a.jpg"]),
        ('<img src="/a.jpg" data-url="/product/7" data-lazy="true" data-hover-src="/b.jpg">', ["/a.jpg"]),
        ('<img src="/x.gif" data-src="/photo/7?w=9"><img data-cfsrc="/a.jpg">', ["/photo/7?w=9", "/a.jpg"]),
        ('<img src="/wait.gif" class="lazy"> <noscript><img src="/a.jpg"></noscript>', ["/a.jpg"]),
        ('<img src="/a.jpg" class="lazy"><noscript><img src="/p" width=1 height=1></noscript>', ["/a.jpg"]),
        ('<img src="/i/spacer.gif"><img src="/shop-placeholder-300x300.png"><img src="/loader.jpg">', ["/loader.jpg"]),
        ('<img src="/resize?url=%2Fa.jpg&w=64"><img src="//cdn.test/w_9/https://shop.test/a.jpg">', ["/a.jpg"]),
        ('<img src="/resize?url=https://other.test/a.jpg">', ["/resize?url=https://other.test/a.jpg"]),
        ('<nav><img src="/logo.png"></nav><main><aside><img src="/a.jpg"></aside></main>', ["/a.jpg"]),
        ('<a href="/other"><img src="/t.jpg"></a><a href="/big.jpg"><img src="/a.jpg"></a>', ["/big.jpg"]),
        ('<img src="/tasks?id=7" width=2 height=1><img src="/a.jpg" width=2 height=300>', ["/a.jpg"]),
        ('<img src="/a.jpg" style="border-width:0">', ["/a.jpg"]),
        ('<img src="/a.jpg"><meta name="googlebot" content="noimageindex">', []),
    ],
)
def test_images(html, images):
    assert list(details(html).images) == [SITE + image for image in images]


@pytest.mark.parametrize(
    ("classes", "modified"),
    [(["published", "updated"], "2024-01-02"), (["published"], None), (["updated", "updated"], None)],
)
def test_a_themes_one_updated_time_is_the_pages_date(classes, modified):
    times = (f'<time class="x {name}" datetime="2024-01-0{day}"></time>' for day, name in enumerate(classes, 1))
    assert details("".join(times)).modified == modified


def test_the_text_digest_leaves_out_the_pages_own_path():
    assert (
        parse("No /س here", "/%D8%B3").text_digest
        == parse("No /x/y here", "/x/y").text_digest
        != parse("No page here").text_digest
    )


@pytest.mark.parametrize(
    ("html", "is_shell"),
    [
        ('<div id="app"></div><noscript>Please turn on JavaScript</noscript><script src="/app.js"></script>', True),
        ('<div id="app">Loading…</div><script src="/app.js"></script>', True),
        ('<script src="/stats.js"></script><a href="/a">a</a>', False),
        ('<script src="/stats.js"></script><img src="/photo.jpg">', False),
        ("<p>Short</p>", False),
        ('<header><a href="/">Home</a></header><main><h1>Jobs</h1><div id="list"></div></main><script></script>', True),
        ('<nav><a href="/">Home</a></nav><div id="list">Lädt…</div><script></script>', True),
        ('<nav><a href="/">Home</a></nav><main><div id="text">Sold out.</div></main><script></script>', False),
        ('<main><a href="/a">Baker</a><div id="advert"></div></main><script></script>', False),
        ('<form><input name="user"></form><script src="/app.js"></script>', False),
        ('<form hidden><input name="user"></form><form><input type="Hidden"></form><script></script>', True),
    ],
)
def test_script_shells(html, is_shell):
    assert parse(html).is_script_shell is is_shell


def waiting(name, fallback="Loading"):
    return f'<!--$?--><template id="B:{name}"></template>{fallback}<!--/$-->'


def segment(name, html, call='$RC("B:{0}","S:{0}")'):
    return f'<div hidden id="S:{name}">{html}</div><script>{call.format(name)}</script>'


@pytest.mark.parametrize(
    ("main", "tail"),
    [
        pytest.param(waiting(0) + "<p>two</p>", segment(0, "<p>one</p>"), id="plain"),
        pytest.param(waiting(0), segment(0, "<p>one</p>" + waiting(1)) + segment(1, "<p>two</p>"), id="nested"),
        pytest.param(waiting(0), segment(1, "<p>two</p>") + segment(0, "<p>one</p>" + waiting(1)), id="inner-first"),
        pytest.param(
            waiting(0, waiting(1) + "Wait") + "<p>two</p>",
            segment(0, "<p>one</p>") + segment(1, "Late"),
            id="in-a-fallback",
        ),
        pytest.param(
            '<template id="P:1"></template><p>two</p>', segment(1, "<p>one</p>", '$RS("S:1","P:1")'), id="gap"
        ),
        pytest.param("<p>one</p><p>two</p>", segment(0, waiting(0)) + segment(1, "Lost"), id="no-place-to-go"),
    ],
)
def test_streamed_segments_go_where_a_browser_puts_them(main, tail):
    assert [
        block.text
        for block in parse(f"<main>{main}</main>{tail}", wanted=Wanted.BLOCKS).blocks
        if "main" in block.place
    ] == [
        "one",
        "two",
    ]


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Head</title><p><title>Body</title>", "Head"),
        ("<svg><g><title>Icon</title></g></svg><div hidden><title>Body</title></div>", "Body"),
        ("<svg><title>Icon</title></svg>", ""),
        ('<meta charset="iso-8859-1"><title>l’été</title>'.encode("cp1252"), "l’été"),
        ('<meta charset="gb2312"><title>朱镕基</title>'.encode("gbk"), "朱镕基"),
    ],
)
def test_title(html, title):
    assert details(html).title == title


def test_declarative_shadow_roots_are_shown_and_other_templates_are_not():
    inner = '<x-item><template shadowrootmode="closed"><a href="/inner">i</a></template></x-item>'
    inert = '<template><x-row><template shadowrootmode="open"><a href="/inert">i</a></template></x-row></template>'
    menu = f'<x-menu><template shadowRootMode="open"><a href="/outer">o</a>{inner}{inert}</template></x-menu>'
    assert parse(menu).links == ["/outer", "/inner"]
    assert parse('<svg><template shadowrootmode="open"></template></svg><a href="/after">a</a>').links == ["/after"]


def test_a_national_domain_hints_at_an_undeclared_encoding():
    site, body = "https://shop.example.cz", '<a href="/čaj">Čaj</a>'.encode("cp1250")
    assert PageParser(ParserSetup(Scope(site, site))).parse(Source(site + "/", "/", body)).links == ["/%C4%8Daj"]


def test_hreflang_in_the_body_counts_only_if_the_head_has_none():
    body = '<p><link rel="alternate" hreflang="fa" href="/fa"><link rel="alternate" hreflang="de" href="/de">'
    assert details(body).alternates == (("fa", SITE + "/fa"), ("de", SITE + "/de"))
    assert details('<link rel="alternate" hreflang="en" href="/">' + body).alternates == (("en", SITE + "/"),)


ARTICLE = "<p>" + "Words to read. " * 30


@pytest.mark.parametrize(
    ("html", "moves"),
    [
        ('<meta http-equiv="refresh" content="1;url=/new">' + ARTICLE, True),
        ('<meta http-equiv="refresh" content="5;url=/new">We have <a href="/new">moved</a>.', True),
        ('<meta http-equiv="refresh" content="5;url=/new">' + ARTICLE, False),
        ('<meta http-equiv="refresh" content="5;url=/new"><img src="/slide.jpg">', False),
        ('<meta http-equiv="refresh" content="900;url=/new">Short', False),
        ("<script>\n window.location.href = '/new' + location.hash;\n</script>", True),
        ('<script>setTimeout(function () { location.replace("\\/new"); }, 3000);</script>', True),
        ('<script>location = "/new"</script>' + ARTICLE, False),
        ('<script>if (old) location = "/new"</script>', False),
        ('<script>location = "/new" + language</script>', False),
        ('<!-- <script>location = "/new"</script> -->', False),
        ('<script>u="/new";location=u</script><noscript><meta http-equiv=refresh content="0;/new"></noscript>', True),
        ('<script src="/app.js"></script><noscript><meta http-equiv=refresh content="0;/new"></noscript>', False),
    ],
)
def test_a_stub_that_sends_everyone_on_is_a_redirect(html, moves):
    assert parse(html).moved_to == (SITE + "/new" if moves else None)


@pytest.mark.parametrize(("rules", "is_news"), [("nosnippet", True), ("nosnippet, noindex", False)])
def test_an_article_may_be_closed_to_google_news_alone(rules, is_news):
    html = f"""<title>Tea</title><meta name="Googlebot-News" content="{rules}">
        <meta property="og:type" content="article">
        <meta property="article:published_time" content="2024-01-02T03:04Z">"""
    assert (details(html).article is not None, parse(html).noindex_from) == (is_news, None)


def test_an_image_link_is_named_by_its_alt_text():
    html = '<a href="/x" title="Shop"> <img alt="Tea"></a><a href="/y" aria-label="Basket"><img alt=""></a>'
    assert details(html).anchor_texts == ("Tea", "Basket")


@pytest.mark.parametrize(
    ("tail", "missed"),
    [
        ('<meta name="robots" content="noindex">', "the robots tag"),
        ('<link rel="canonical" href="/c">', "the canonical"),
        ("<p>The article</p>", "some content"),
        ("<script>start()</script>\n", None),
    ],
)
def test_what_lies_past_the_2_mb_that_googlebot_reads(tail, missed):
    assert parse(f"<title>Tea</title><style>{'a{}' * 700_000}</style>{tail}").missed_by_googlebot == missed


TAGS = st.sampled_from(
    [
        *(
            "<a href='",
            "<img srcset='",
            "<base href='",
            "<link rel=canonical href='",
            "<meta charset='",
            "'>",
            "<main>",
        ),
        *("<meta http-equiv=refresh content='", "<nav>", "<noscript>", "<div class=sidebar>", "<frameset>", "<svg>"),
        *("<meta name=robots content='unavailable_after:", "</div>", "<picture>", "<html lang", "<footer>", "?", "#"),
    ]
)


@given(
    st.lists(TAGS | st.text(max_size=8), max_size=14),
    st.sampled_from([None, "utf-16", "cp1256", "iso-2022-kr", "x-user-defined", "nonsense"]),
    st.text(max_size=20),
)
def test_any_input_gives_a_page(pieces, charset, header):
    page = parse("".join(pieces), charset=charset, link=header, refresh=header, x_robots_tag=header)
    assert all(path.startswith("/") and "#" not in path for path in page.links + page.nofollow_links)
    assert all("href" in link for link in read_link_header(header))
