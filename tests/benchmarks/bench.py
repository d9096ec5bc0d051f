"""`make bench`: us and the peer in turn, on loopback. Name benchmarks to run only those."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import mean, median

from tests.benchmarks import news_model, servers
from tests.benchmarks.measuring import SITEMAPPER, measure
from tests.support.site import Answer, LocalSite, words

ROUNDS = int(os.environ.get("ROUNDS") or 5)
PEERS = Path(sys.prefix, "peers")  # Where `make bench` installs spider-rs.
WGET2 = (
    "wget2 -q --no-config --no-hsts --no-hpkp --no-ocsp --no-metalink -r -l 0 --delete-after --max-threads=32 "
    "--ignore-tags=img,link,script,object,form"
)
SPIDER = """
const site = new (require("@spider-rs/spider-rs").Website)(process.argv[1]).build();
site.crawl().then(() => console.log(site.getLinks().length));
"""
PEER_WRITES = """
import sys, xml_sitemap_writer
with xml_sitemap_writer.XMLSitemap(sys.argv[2], "https://shop.test") as sitemap:
    sitemap.add_urls(line.rstrip().removeprefix("https://shop.test") for line in open(sys.argv[1]))
"""
PEER_READS = """
import gzip, pathlib, sys, usp.tree
for chunk in sorted(pathlib.Path(sys.argv[1]).glob("*.gz")):
    for page in usp.tree.sitemap_from_str(gzip.decompress(chunk.read_bytes()).decode()).all_pages():
        print(page.url)
"""


def report(what, figure, target="", is_met=None):
    verdict = "" if is_met is None else f"  [{'met' if is_met else 'MISSED'}: {target}]"
    print(f"{what}: {figure}{verdict}", flush=True)


def report_ratio(what, ours, peers, peer, most=None):
    """The machine's speed drifts, so each of our runs is compared with the peer's run next to it."""
    ratios = [one / other for one, other in zip(ours, peers, strict=True)]
    figure = f"{median(ours):.2f} s, {median(ratios):.2f} times {peer}'s {median(peers):.2f} s"
    is_met = median(ratios) <= most if most else None
    report(what, f"{figure} ({min(ratios):.2f} to {max(ratios):.2f})", f"at most {most}", is_met)


def where(folder):
    return "--out", folder / "out", "--state", folder / "state.db"


def crawl(url, folder, expected, *flags, memory=False):
    run = measure(SITEMAPPER, "crawl", url, *where(folder), "--concurrency", 32, "--json", *flags, memory=memory)
    summary = json.loads(run.start_of_output)
    assert summary["listed"] == expected, summary
    return run, summary


def java(work):
    peer, spider, first, again, from_disk = [], [], [], [], []
    with servers.java_manual() as url:
        for number in range(ROUNDS):
            with tempfile.TemporaryDirectory(dir="/dev/shm") as ram:
                peer.append(measure(*WGET2.split(), url, cwd=ram, exits=(0, 8)).seconds)  # 8: it met a 404.
            run = measure("node", "-e", SPIDER, url, cwd=PEERS)
            assert int(run.start_of_output) >= 10_136, run
            spider.append(run.seconds)
            first.append(crawl(url, work / str(number), 10_136)[0].seconds)
            run, summary = crawl(url, work / str(number), 10_136)
            assert summary["written"] == []
            again.append(run.seconds)
            folder = servers.JAVA_MANUAL, work / f"disk{number}", 10_136, "--public-url", "https://docs.test"
            from_disk.append(crawl(*folder)[0].seconds)
    report_ratio("Java manual, first crawl", first, spider, "spider-rs", 1)
    report_ratio("Java manual, first crawl", first, peer, "wget2")
    report_ratio("Java manual, unchanged", again, peer, "wget2", 1.5)
    report("Java manual, from disk", f"{median(from_disk):.2f} s")
    kib = (work / "0" / "state.db").stat().st_size / 1024 / 10_136
    report("Java manual, state", f"{kib:.1f} KiB a page", "at most 6 KiB", kib <= 6)


def budget(_):
    ours, plain = news_model.scheduled(), news_model.plain_rotation()

    def same_night(delays):
        return delays.nights["new"].count(0) / (news_model.NEW * news_model.NIGHTS)

    figure = f"{same_night(ours):.2%}; plain rotation {same_night(plain):.2%}"
    report("New pages listed the same night", figure, "at least 99%", same_night(ours) >= 0.99)
    longest = max(ours.nights["edit"] + ours.nights["removal"] + ours.still_waiting("edit", "removal"))
    report("Longest wait of an edit or removal", f"{longest} nights", "at most 14", longest <= 14)
    for kind in ("new", "edit", "removal"):
        figure = f"{mean(ours.nights[kind]):.2f} nights; plain rotation {mean(plain.nights[kind]):.2f}"
        report(f"Mean delay, {kind}", figure)


def latency(work):
    for names in ("words", "numbers"):
        with servers.slow_site(names) as url:
            rate = servers.SLOW_PAGES / crawl(url, work / names, servers.SLOW_PAGES)[0].seconds
        share = rate / (32 / servers.SLOW_LATENCY_S)
        figure = f"{rate:.0f} pages/s, {share:.0%} of what the latency allows"
        report(f"12,000 pages of 50 ms that differ in {names}", figure, "90%", share >= 0.9)


def report_memory(what, run):
    report(what, f"{run.seconds:.0f} s, {run.mib:.0f} MiB", "under 300 MiB", run.mib < 300)


def report_growth(small, large):
    growth = large.seconds / small.seconds / 10
    report("Time per URL, large to small", f"{growth:.2f}", "at most 1.3", growth <= 1.3)


def shop(work):
    runs = []
    for levels, shelves in ((3, 1_111), (4, 11_111)):
        with servers.shop(levels) as url:
            run, summary = crawl(url, work / str(levels), 6 * shelves, memory=True)
            report_memory(f"Shop of {18 * shelves:,} URLs, {summary['requests']:,} requests", run)
            runs.append(run)
            report_memory("The same, unchanged", crawl(url, work / str(levels), 6 * shelves, memory=True)[0])
    report_growth(*runs)


def table(work):
    for rows in (240_000, 300_000):
        page = "".join(f"<tr><td>Part {n:07}</td><td>{n:08}</td></tr>\n" for n in range(rows))
        with LocalSite() as site:
            site.page("/", links=["/parts"])
            site.routes["/parts"] = Answer(f"<title>Parts</title><table>{page}</table>")
            run, _ = crawl(site.url(), work / str(rows), 2, memory=True)
        report(f"A table of {rows:,} rows, {len(page) / 1e6:.1f} MB", f"{run.seconds:.1f} s, {run.mib:.0f} MiB")


def million(work):
    with servers.tree(5) as url:
        small, _ = crawl(url, work / "small", 111_111, memory=True)
    report_memory("111,111 pages", small)
    with servers.tree(6) as url:
        large, summary = crawl(url, work, 1_111_111, memory=True)
        report_memory(f"1,111,111 pages in {len(summary['files']) - 1} chunks", large)
        report_growth(small, large)
        report_memory("Re-crawl", crawl(url, work, 1_111_111, memory=True)[0])
        report("State", f"{(work / 'state.db').stat().st_size / 2**20:.0f} MiB")
        seconds = measure(SITEMAPPER, "explain", url + "n/987654", *where(work)).seconds
        report("explain", f"{seconds:.2f} s", "within 1 s", seconds <= 1)
        run = measure(SITEMAPPER, "pages", url, *where(work), memory=True)
        report("pages", f"{run.seconds:.0f} s, {run.mib:.0f} MiB", "under 200 MiB", run.mib < 200)
        audit = "audit", url, *where(work), "--concurrency", 32, "--json", "--html", work / "report.html"
        report_memory("audit", measure(SITEMAPPER, *audit, memory=True))


def changed(work):
    """The edited post is in a full chunk of 50,000 URLs, which is the most that one change can rewrite."""

    def write(name, text):
        (posts / name).write_text(f"<title>{name}</title><main><h1>{name}</h1><p>{words(text, 200)}</p></main>")

    def hook(name, listed, change):
        run, summary = crawl(url, work, listed, "--changed", "/" + name)
        assert summary[change] == 1, summary
        runs.setdefault(change, []).append((run.seconds, run.cpu_seconds, summary["requests"]))

    (posts := work / "posts").mkdir()
    work.chmod(0o755)
    write("a-post.html", "first")
    (work / "seeds.txt").write_text("/a-post.html")
    runs = {}
    with servers.tree(5, posts) as url:
        crawl(url, work, 111_112, "--seed", work / "seeds.txt")
        for number in range(ROUNDS):
            write(name := f"post-{number}.html", name)
            hook(name, 111_113, "added")
            write("a-post.html", number)
            hook("a-post.html", 111_113, "changed")
            (posts / name).unlink()
            hook(name, 111_112, "removed")
    for change, figures in runs.items():
        seconds, cpu_seconds, requests = map(median, zip(*figures, strict=True))
        figure = f"{seconds:.2f} s, {cpu_seconds:.2f} s of CPU, {requests:.0f} requests"
        report(f"--changed on 111,112 pages, one {change}", figure, "within 2 s", seconds <= 2)


def lists(work):
    source = work / "urls.txt"
    with source.open("w") as stream:
        stream.writelines(f"https://shop.test/products/group-{n % 977}/item-{n}\n" for n in range(1_000_000))
    peer, ours = [], []
    for number in range(ROUNDS):
        (folder := work / str(number)).mkdir()
        peer.append(measure(sys.executable, "-c", PEER_WRITES, source, folder).seconds)
        ours.append(measure(SITEMAPPER, "build", source, *where(folder), "--quiet").seconds)
    report_ratio("build from 1,000,000 URLs", ours, peer, "xml-sitemap-writer", 1.5)
    for what in ("build", "build over its own output"):
        run = measure(SITEMAPPER, "build", source, *where(work), "--quiet", memory=True)
        report(what, f"{run.seconds:.1f} s, {run.mib:.0f} MiB", "under 200 MiB", run.mib < 200)
    peer = [measure(sys.executable, "-c", PEER_READS, work / "out").seconds]
    ours = [measure(SITEMAPPER, "urls", work / "out" / "sitemap.xml").seconds]
    report_ratio("urls on that output", ours, peer, "ultimate-sitemap-parser", 0.25)


def logs(work):
    line = '192.0.2.1 - - [02/Jan/2026:03:04:05 +0000] "GET /page-{} HTTP/1.1" 200 512 "-" "Mozilla/5.0 ({})"\n'
    block = "".join(line.format(number % 1000, "X11; Linux x86_64; " * 5) for number in range(5000))
    with (work / "access.log").open("w") as stream:
        stream.writelines([block] * (10**9 // len(block) + 1))
    with LocalSite() as site:
        site.pages(1000)
        run = measure(SITEMAPPER, "audit", site.url(), *where(work), "--log", work / "access.log", memory=True)
    report("audit with a log of 1 GB", f"{run.seconds:.0f} s, {run.mib:.0f} MiB", "under 200 MiB", run.mib < 200)


def render(work):
    if not shutil.which("chromium"):
        return report("--render", "skipped, since chromium is not installed")
    with LocalSite() as site:
        site.routes["/app.js"] = Answer(
            "fetch('/data' + location.pathname).then(a => a.text()).then(t => document.body.innerHTML = t)",
            content_type="text/javascript",
        )
        for number in range(1000):
            path = f"/{number or ''}"
            links = "".join(f'<a href="/{n}">on</a>' for n in range(number * 10 + 1, min(number * 10 + 11, 1000)))
            site.routes[path] = Answer('<body><script src="/app.js"></script>')
            site.text("/data" + path, f"<p>{words(number, 300)}</p>{links}")
        run, _ = crawl(site.url(), work, 1000, "--render", memory=True)
    return report("--render, 1,000 pages", f"{1000 / run.seconds:.1f} pages/s, at most {run.mib:.0f} MiB")


def version(_):
    report("--version", f"{median(measure(SITEMAPPER, '--version').seconds for _ in range(11)) * 1000:.0f} ms")


BENCHMARKS = {
    each.__name__: each for each in (version, java, latency, budget, changed, lists, logs, render, table, shop, million)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"No benchmark is named {unknown.pop()}. Choose from: {', '.join(BENCHMARKS)}.")
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            BENCHMARKS[name](Path(scratch))
