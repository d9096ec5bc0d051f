import subprocess
import sys

import pytest

CHANGE_EVERY_ROW = """
from crawler.store import connect

def peak_kib():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])

db = connect(None)
db.execute("CREATE TABLE notes (body, is_checked)")
db.executemany("INSERT INTO notes VALUES (zeroblob(2000), 0)", [()] * 25_000)
db.commit()
before = peak_kib()
db.execute("UPDATE notes SET is_checked = 1")
db.rollback()
print(peak_kib() - before, db.value("SELECT sum(is_checked) FROM notes"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_changing_50_mb_of_a_scratch_file_takes_no_more_memory_and_can_be_undone():
    growth_kib, checked = map(int, subprocess.check_output([sys.executable, "-c", CHANGE_EVERY_ROW]).split())
    assert growth_kib < 10_000
    assert checked == 0
