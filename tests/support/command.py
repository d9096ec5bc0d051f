"""The `sitemapper` command as a real process, and what it leaves in its output folder."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from lxml import etree

import sitemapper


class Output:
    """Reads a published folder without our own reader."""

    def __init__(self, folder, origin=""):
        self.folder, self.origin = folder, origin

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.glob("*")}

    def chunks(self):
        """The parsed content of each file that the index names."""
        locs = etree.parse(self.folder / "sitemap.xml").findall("{*}sitemap/{*}loc")
        raw = {name: (self.folder / name).read_bytes() for name in (loc.text.rpartition("/")[2] for loc in locs)}
        return {
            name: etree.fromstring(gzip.decompress(data) if name.endswith("gz") else data) for name, data in raw.items()
        }

    def entries(self, news=False):
        """Each <url> element, by its loc less the origin."""
        urls = [url for name, root in self.chunks().items() if ("news" in name) == news for url in root]
        entries = {url.findtext("{*}loc").removeprefix(self.origin): url for url in urls}
        assert len(entries) == len(urls), "a URL is listed twice"
        return entries

    def listed(self):
        return set(self.entries())

    def lastmods(self):
        return {path: url.findtext("{*}lastmod") for path, url in self.entries().items()}

    def errors(self):
        return [fault for fault in sitemapper.validate(self.folder / "sitemap.xml") if fault.severity == "error"]


class Command(Output):
    def __init__(self, site, workspace, launcher=None):
        super().__init__(workspace / "out", site.origin)
        self.site, self.workspace, self.state = site, workspace, workspace / "state.db"
        self.launcher = launcher

    @contextmanager
    def started(self, *arguments, **options):
        """Whatever is left of the process and its children is killed afterwards."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-m", "sitemapper", *map(str, arguments)]
        options = {"cwd": self.workspace, "encoding": "utf-8", "start_new_session": True, **pipes, **options}
        with subprocess.Popen(command, **options) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *arguments, exit=0, stdin="", **options):
        """With any option of Popen, or with no `launcher`, the command starts from nothing."""
        if self.launcher and not options:
            code, self.stdout, self.stderr = self.launcher.run(list(map(str, arguments)), self.workspace, stdin, 90)
        else:
            with self.started(*arguments, **options) as process:
                self.stdout, self.stderr = process.communicate(stdin, timeout=90)
            code = process.returncode
        assert "Traceback" not in self.stderr, self.stderr
        assert code == exit, self.stderr
        return self

    def crawl_line(self, *flags):
        return "crawl", self.site.url(), "--out", self.folder, "--state", self.state, *flags

    def crawl(self, *flags, exit=0):
        self.site.forget()
        return self.run(*self.crawl_line(*flags), exit=exit)

    @property
    def json(self):
        return json.loads(self.stdout)


def wait_until(condition, limit_s=30):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
