from tests.support.site import words
from tests.support.theme import link

IMAGES = "{*}image/{*}loc"


def test_a_picture_is_the_posts_though_lists_show_it_too(site, mapper):
    tags, others = ([f"/{kind}/{words(n, 1)}" for n in range(6)] for kind in ("tag", "about"))
    site.page("/post", tags, body='<img src="/post.jpg">')
    for path in tags:
        site.page(path, body=f'<img src="/post.jpg">{link("/post")}<img src="{path}.jpg">')
    for path in others:
        site.page(path)
    site.page("/", [*tags, *others, "/a", "/b"])
    site.page("/a")
    site.page("/b")
    mapper.crawl()
    assert (mapper.texts("/post", IMAGES), mapper.texts(tags[0], IMAGES)) == (["/post.jpg"], [tags[0] + ".jpg"])


def test_a_thumbnail_stands_for_its_file_and_a_viewer_is_no_other_page(site, mapper):
    thumbnails = {"/full/a.jpg": "/small/a.jpg", "/viewer": "/b.jpg", "/other": "/c.jpg"}
    site.page("/", body="".join(link(target, f'<img src="{source}">') for target, source in thumbnails.items()))
    site.page("/viewer", head='<link rel="canonical" href="/">')
    site.page("/other")
    assert mapper.crawl().texts("/", IMAGES) == ["/full/a.jpg", "/b.jpg"]
