"""One run at a time for a state file or an output folder. The system frees both when a process dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sitemapper.errors import BusyError, PublishError
from sitemapper.state.location import state_folder, tag_of


@contextmanager
def holding_file(lock_path: Path, what: Path) -> Iterator[None]:
    lock = FileLock(lock_path, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise _busy(what) from None
    try:
        yield
    finally:
        lock.release()


def holding_state(path: Path) -> AbstractContextManager[None]:
    return holding_file(path.with_name(path.name + ".lock"), path)


@contextmanager
def holding_folder(out: Path) -> Iterator[None]:
    """Makes the folder if need be, and takes it away again if it stays empty."""
    made = [folder for folder in (out, *out.parents) if not os.path.lexists(folder)]
    try:
        out.mkdir(parents=True, exist_ok=True)
        for folder in made:
            folder.chmod(0o755)  # The web server must get in, whatever cron's umask.
    except OSError as error:
        cause = "a file is in the way" if isinstance(error, FileExistsError | NotADirectoryError) else error.strerror
        raise PublishError(f"Cannot make the folder {out}: {cause}. Choose another --out.") from None
    if not os.access(out, os.R_OK | os.W_OK | os.X_OK):
        raise PublishError(f"This user may not write in {out}. Change its permissions, or choose another --out.")
    with _locked(out):
        try:
            yield
        finally:
            with suppress(OSError):
                for folder in made:
                    folder.rmdir()


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    if sys.platform == "win32":
        with holding_file(state_folder() / f"{tag_of(out)}.lock", out):
            yield
        return
    import fcntl

    # The folder itself is locked: no file appears in the web root, and it holds between users.
    descriptor = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _busy(out) from None
        except OSError:
            pass  # NFS cannot lock a folder. The state's lock still keeps the same job from overlapping itself.
        yield
    finally:
        os.close(descriptor)


def _busy(what: Path) -> BusyError:
    return BusyError(f"Another run is using {what}. Wait for it to end, or give this one its own --state and --out.")
