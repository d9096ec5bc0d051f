"""Makes the fixture anew: `python -m tests.format_1.make PATH`, where PATH is the command of Sitemapper 1.0."""

import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.format_1 import shop
from tests.support.site import LocalSite

HERE = Path(__file__).parent


def main(sitemapper):
    with LocalSite() as site, tempfile.TemporaryDirectory() as work:
        served = shop.Shop(site, shop.first_night())
        crawl = [sitemapper, "crawl", shop.ORIGIN, "--proxy", site.origin, "--out", "out", "--state", "state.db"]
        crawl += ["--max-urls-per-file", "8", "--format", "txt", "--retries", "0", "--concurrency", "1"]

        Path(work, "seeds.txt").write_text("/campaign\n")
        subprocess.run([*crawl, "--seed", "seeds.txt"], cwd=work, check=True)
        time.sleep(2)  # So that the second night's dates differ from the first's.
        served.routes = shop.later_nights()
        subprocess.run(crawl, cwd=work, check=True)

        # The third night is interrupted halfway through the products.
        halfway = threading.Event()
        served.routes[shop.PRODUCTS[4]] = lambda _: halfway.set() or (site.stopping.wait() and None)
        with subprocess.Popen(crawl, cwd=work) as process:
            halfway.wait()
            time.sleep(2)
            process.send_signal(signal.SIGINT)

        shutil.rmtree(HERE / "out", ignore_errors=True)
        shutil.copytree(Path(work, "out"), HERE / "out")
        shutil.copyfile(Path(work, "state.db"), HERE / "state.db")
        (HERE / "made_at.txt").write_text(f"{int(time.time())}\n")


if __name__ == "__main__":
    main(sys.argv[1])
