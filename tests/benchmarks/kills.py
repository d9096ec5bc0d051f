"""`make soak`: kills a nightly crawl 50 times at seeded moments, and compares it with one that is left alone."""

import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.support.command import Command
from tests.support.site import Answer, LocalSite

KILLS = 50
FLAGS = "--max-urls-per-file", 10, "--format", "txt"


def edit(site, chance, night, paths):
    """Pages state their dates, so that both crawls should arrive at the same ones."""

    def write(path, links=()):
        stated = f'<meta property="article:modified_time" content="2024-01-{night + 1:02}">'
        site.page(path, links, text=f"{path} on night {night}", head=stated, headers={"ETag": f'"{night}"'})

    for path in chance.sample(paths, min(len(paths), 5)):
        paths.remove(path)
        site.routes[path] = Answer(status=404)
    added = [f"/{chance.getrandbits(32):x}" for _ in range(15 if night else 400)]
    for path in added + chance.sample(paths, len(paths) // 10):
        write(path)
    paths += added
    write("/", paths)


def main():
    chance, paths, endings = random.Random(1), [], Counter()
    with LocalSite() as site, tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        calm, harried = Command(site, Path(one)), Command(site, Path(other))
        for night in range(28):
            edit(site, chance, night, paths)
            started = time.monotonic()
            calm.crawl(*FLAGS)
            took = time.monotonic() - started
            for _ in range(4):
                how = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
                with harried.started(*harried.crawl_line(*FLAGS)) as process:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(chance.uniform(0.4, 1.0) * took)
                    process.send_signal(how)
                    assert "Traceback" not in process.communicate(timeout=30)[1]
                endings[how.name if process.returncode else "ended first"] += 1
                if "sitemap.xml" in harried.files():
                    assert not harried.errors()
                    assert len(harried.listed()) > 390
            assert harried.crawl(*FLAGS).lastmods() == calm.lastmods()
            assert harried.files().keys() == calm.files().keys()
            if endings.total() - endings["ended first"] >= KILLS:
                print(f"Valid after each kill, and the same URLs and dates after each of {night + 1} nights: {endings}")
                return
    raise SystemExit(f"Too few runs lasted long enough to be killed: {endings}")


if __name__ == "__main__":
    main()
