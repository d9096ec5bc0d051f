"""A process that imports the product once, and forks each command. Imports are most of a short command's time."""

import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

STREAMS = "stdin", "stdout", "stderr"
OF_ONE_TEST = "XDG_STATE_HOME", "PYTEST_CURRENT_TEST"


def _lasting_environment():
    return {name: value for name, value in os.environ.items() if name not in OF_ONE_TEST}


class Launcher:
    def __init__(self):
        self._environment = self._process = None

    def run(self, arguments, cwd, stdin, limit_s):
        """Returns the exit code, stdout and stderr. Whatever is left of the command's children is killed."""
        if self._environment != _lasting_environment():  # Python and some libraries read it only as they start.
            self.end()
            self._environment = _lasting_environment()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._process = subprocess.Popen([sys.executable, "-P", __file__], text=True, bufsize=1, **pipes)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "stdin").write_text(stdin, encoding="utf-8")
            print(json.dumps([arguments, str(cwd), dict(os.environ), folder]), file=self._process.stdin)
            kill = partial(_kill_group, int(self._process.stdout.readline()))
            (timer := threading.Timer(limit_s, kill)).start()
            try:
                code = int(self._process.stdout.readline())
            finally:
                timer.cancel()
                kill()
            return code, *(Path(folder, name).read_text(encoding="utf-8") for name in STREAMS[1:])

    def end(self):
        if self._process:
            self._process.communicate()


def _kill_group(pid):
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def _become_the_command(arguments, cwd, environment, folder):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, name in enumerate(STREAMS):
        with Path(folder, name).open("wb" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    sys.argv[:] = "sitemapper", *arguments
    importlib.import_module("sitemapper.__main__")
    sys.exit()


def _serve():
    import sitemapper

    for module in pkgutil.walk_packages(sitemapper.__path__, "sitemapper."):
        if module.name != "sitemapper.__main__":
            importlib.import_module(module.name)
    gc.freeze()
    while request := sys.stdin.readline():
        if not (pid := os.fork()):
            _become_the_command(*json.loads(request))
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
