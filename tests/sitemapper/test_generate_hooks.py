from msgspec.structs import replace


def test_generate_reports_progress_and_lets_a_program_change_or_drop_entries(site, mapper):
    site.pages(2)
    seen = []

    def transform(entry):
        return None if entry.loc.endswith("/page-1") else replace(entry, priority=0.8)

    assert mapper.crawl(transform=transform, on_progress=seen.append).listed() == {"/", "/page-0"}
    assert mapper.texts("/page-0", "{*}priority") == ["0.8"]
    assert (seen[-1].done, seen[-1].queued, seen[-1].errors) == (3, 0, 0)
    assert "transform" in mapper.explain("/page-1").message
