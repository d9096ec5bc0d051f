"""Pages get new addresses, and keep their dates."""

import json

import pytest

from sitemapper import InputError, PublishError, SiteError
from tests.support.site import Answer

NAMES = [f"{letter}-post" for letter in "abcdefghijklmnopqrst"]
THEN = "2021-03-04"


def stating(day):
    return f'<meta property="article:modified_time" content="{day}">'


def serve(site, folder, head=""):
    site.routes.clear()
    site.page("/", [folder + name for name in NAMES])
    for name in NAMES:
        site.page(folder + name, head=f"<title>{name}</title>{head}")


@pytest.fixture
def relaunched(site, mapper):
    serve(site, "/old/", stating(THEN))
    mapper.crawl()
    serve(site, "/new/")
    for name in NAMES:
        site.redirect(f"/old/{name}", f"/new/{name}")


def test_a_date_follows_its_page_and_stays_there(site, mapper, relaunched):
    site.redirect("/old/a-post", "/between", 308)
    site.redirect("/between", "/new/a-post")
    site.page("/new/b-post", head=stating("2022-01-02"))

    summary = mapper.crawl().summary

    assert (summary.moved, summary.added, summary.removed) == (20, 20, 20)
    assert mapper.crawl().summary.moved == 0
    assert [mapper.texts(f"/new/{name}", "{*}lastmod") for name in NAMES[:3]] == [[THEN], ["2022-01-02"], [THEN]]


@pytest.mark.parametrize(
    ("target", "status"),
    [("/new/{}", 302), ("/", 301), ("/new/a-post", 301), ("/missing/{}", 301), ("/old/{}", 301)],
)
def test_other_redirects_are_losses(site, mapper, relaunched, target, status):
    for name in NAMES:
        site.redirect(f"/old/{name}", target.format(name), status)

    with pytest.raises(PublishError, match="20 of the 21"):
        mapper.crawl()


def test_a_few_losses_are_measured_against_the_whole_site(site, mapper, relaunched):
    for name in NAMES[:3]:
        del site.routes[f"/old/{name}"]

    assert mapper.crawl().summary.moved == 17


@pytest.fixture
def old_list(site, other_site, tmp_path):
    serve(site, "/new/")
    for name in NAMES:
        other_site.redirect(f"/{name}", site.url(f"/new/{name}"))
    file = tmp_path / "old.csv"
    file.write_text("url,lastmod\n" + "".join(f"{other_site.url('/' + name)},{THEN}\n" for name in NAMES))
    return [str(file)]


def test_the_old_host_hands_over_dates_and_gets_no_credentials(other_site, mapper, old_list):
    other_site.text("/robots.txt", "User-agent: *\nDisallow: /t-")

    assert mapper.crawl(adopt=old_list, auth="ann:secret", ignore_robots=True).summary.moved == 19
    assert mapper.texts("/new/a-post", "{*}lastmod") == [THEN]
    assert "/t-post" not in other_site.hits
    assert not any("Authorization" in headers for _, headers in other_site.seen)

    other_site.forget()
    mapper.crawl(adopt=old_list)
    assert not other_site.seen


def test_no_other_host_is_asked_if_the_list_has_a_url_of_the_site(site, other_site, mapper, old_list, tmp_path):
    with (tmp_path / "old.csv").open("a") as file:
        file.write(f"{site.url()},{THEN}\n")

    assert mapper.crawl(adopt=old_list).summary.moved == 0
    assert not other_site.seen


def test_nothing_is_adopted_while_the_old_host_fails(other_site, mapper, old_list):
    other_site.routes["/a-post"] = Answer(status=500)

    with pytest.raises(SiteError, match=r"could not be asked .* the server failed"):
        mapper.crawl(adopt=old_list, retries=0)
    assert mapper.crawl(adopt=old_list, retries=0, force=True).summary.moved == 19


def test_a_host_that_sends_nobody_here_is_not_the_old_host(other_site, mapper, old_list):
    other_site.routes.clear()

    with pytest.raises(InputError, match="--public-url"):
        mapper.crawl(adopt=old_list)


def test_the_log_of_changes_and_indexnow_learn_both_addresses(site, other_site, mapper, relaunched):
    sent = []
    other_site.routes["/indexnow"] = lambda request: sent.extend(json.loads(request.body)["urlList"]) or Answer()
    site.text("/a-long-key.txt", "a-long-key")

    mapper.crawl(indexnow_key="a-long-key", indexnow_endpoint=other_site.url("/indexnow"))

    old, new = site.url("/old/a-post"), site.url("/new/a-post")
    logged = set(mapper.sql("SELECT loc, kind, detail FROM change_log"))
    assert {(old, "removed", f"moved to {new}"), (new, "added", f"moved from {old}")} <= logged
    assert {old, new} <= set(sent)


@pytest.mark.parametrize("has_key", [True, False])
def test_indexnow_gets_the_old_hosts_addresses_if_it_serves_the_key(site, other_site, mapper, old_list, has_key):
    calls = []
    site.routes["/indexnow"] = lambda request: calls.append(json.loads(request.body)) or Answer()
    for host in (site, other_site) if has_key else (site,):
        host.text("/a-long-key.txt", "a-long-key")

    mapper.crawl(adopt=old_list, indexnow_key="a-long-key", indexnow_endpoint=site.url("/indexnow"))

    sent = [(f"http://{call['host']}", len(call["urlList"])) for call in calls]
    assert sent == [(site.origin, 21), (other_site.origin, 20)][: 1 + has_key]
    assert not mapper.summary.announce_errors


@pytest.mark.parametrize("keeps_state", [True, False])
def test_a_new_domain_takes_over_the_folder_of_the_old(site, other_site, mapper, tmp_path, keeps_state):
    serve(other_site, "/old/", stating(THEN))
    mapper.crawl(other_site.url())
    serve(site, "/new/")
    for path in list(other_site.routes):
        other_site.redirect(path, site.url(path.replace("old", "new")))
    state = mapper.state if keeps_state else tmp_path / "new.db"

    assert mapper.crawl(adopt=mapper.folder / "sitemap.xml", state=state).summary.moved == 21
    assert mapper.texts("/new/a-post", "{*}lastmod") == [THEN]
