def test_a_crawl_warns_of_a_canonical_that_googlebot_would_miss(site, mapper, caplog):
    site.page("/", ["/big"])
    site.page("/big", head=f'<style>{"a{}" * 700_000}</style><link rel="canonical" href="/big">')
    assert mapper.crawl().listed() == {"/", "/big"}
    assert "first 2 MB of a page, so it misses the canonical of /big." in caplog.text
