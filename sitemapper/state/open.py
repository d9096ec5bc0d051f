"""Opening the state: to read it, or to hold it and the output folder for a run."""

import errno
import logging
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from crawler import clock
from crawler.errors import Error, InputError
from crawler.store import Database, check_packed_values, connect
from sitemapper.errors import BusyError, PublishError, remedy_for
from sitemapper.state.history import History
from sitemapper.state.listing import READ_COLUMNS, REMOVED_COLUMNS, as_listing
from sitemapper.state.location import pin_state, state_folder, tag_of
from sitemapper.state.schema import load_record, upgrade

log = logging.getLogger(__name__)

_PRIVATE = 0o600


@contextmanager
def reading(path: Path) -> Iterator[Database]:
    """Needs no lock, so it works beside a running crawl."""
    try:
        with closing(_connect_to_read(path)) as db:
            db.execute("BEGIN")  # One snapshot for all that is read.
            with _blaming_damage(db):
                yield db
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        remedy = "The next crawl makes a new one." if _is_damage(error) else remedy_for(error)
        raise InputError(f"Cannot read the state {path}: {error}. {remedy}") from None


def _connect_to_read(path: Path) -> Database:
    """Even a reader makes files beside the state, which a full or read-only disk refuses."""
    try:
        return connect(path, read_only=True, upgrade_others=upgrade)
    except sqlite3.OperationalError:
        [wal] = _side_files(path, "-wal")
        if wal.exists() and wal.stat().st_size:  # A run is going, or was killed, and the state alone is not all.
            raise
        return connect(path, read_only=True, is_still=True, upgrade_others=upgrade)


@contextmanager
def holding(path: Path, out: Path | None, *, is_brief: bool = False) -> Iterator[Database]:
    """Locks and opens the state of a run that publishes in `out`. A damaged one is put aside.

    `is_brief` is for a run that touches little of a state that exists, and need not first check it all.
    """
    if out and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(out)):
        raise InputError(f"The state {path} would be served with the files in {out}. Give --state a place outside it.")
    with ExitStack() as stack:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.is_dir():
                raise InputError(f"--state {path} is a folder. Name a file, such as {path / 'site.db'}.")
            stack.enter_context(holding_state(path))
            if out:
                pin_state(path, out)
        except OSError as error:
            remedy = remedy_for(error) if error.errno in (errno.EMFILE, errno.ENFILE) else "Choose another --state."
            raise InputError(f"Cannot keep the state at {path}: {error.strerror}. {remedy}") from None
        try:
            opened = connect(path, is_brief=True, upgrade_others=upgrade) if is_brief else _open(path)
            with closing(opened) as db, _blaming_damage(db):
                yield db
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            if _is_damage(error):
                _put_aside(path, error)
            raise PublishError(
                f"Could not use the state {path}: {error}. The sitemap is still valid. {remedy_for(error)}"
            ) from None


@contextmanager
def _blaming_damage(db: Database) -> Iterator[None]:
    """Turns a crash into a DatabaseError, if a bad value in the state explains it."""
    try:
        yield
    except (Error, OSError):
        raise
    except Exception as error:
        is_explained = isinstance(error, sqlite3.Error) and "decode" not in str(error)
        if is_explained or not (damage := _find_damage(db)):
            raise
        raise sqlite3.DatabaseError(f"a stored value is garbled: {damage}") from None


def _find_damage(db: Database) -> Exception | None:
    """SQLite cannot see a bad byte in a value that we packed. This reads the whole state."""
    try:
        db.rollback()
        check_packed_values(db)
        load_record(db)
        History(db).real_runs()
        for row in db.execute(f"SELECT {READ_COLUMNS} FROM published UNION ALL SELECT {REMOVED_COLUMNS} FROM removed"):
            if "/" not in as_listing(row).entry.loc[8:]:
                raise ValueError("a URL is cut short")
    except Exception as error:
        return error
    return None


def _open(path: Path) -> Database:
    try:
        return _connect_privately(path)
    except sqlite3.DatabaseError as error:
        if not _is_damage(error):
            raise
        _put_aside(path, error)
        return _connect_privately(path)


def _connect_privately(path: Path) -> Database:
    """The state holds the site's text, which may be from behind a login. SQLite gives its logs the file's mode."""
    with suppress(OSError):  # `connect` reports a file that cannot be made.
        path.touch(_PRIVATE, exist_ok=False)
    db = connect(path, upgrade_others=upgrade)
    # Only now is an existing file known to be ours. 1.0 left its mode to the umask.
    for file in (path, *_side_files(path, "-wal", "-shm", ".lock")):
        with suppress(OSError):  # It is not there, or is another user's.
            file.chmod(_PRIVATE)
    return db


def _side_files(path: Path, *endings: str) -> list[Path]:
    return [path.with_name(path.name + ending) for ending in endings]


def _is_damage(error: Exception) -> bool:
    """SQLite's subclasses are for other troubles, such as a full disk."""
    return type(error) is sqlite3.DatabaseError or isinstance(error, msgspec.DecodeError)


def _put_aside(path: Path, error: Exception) -> None:
    """It is kept, since --state may have named some other file by mistake."""
    aside = path.with_name(f"{path.name}.damaged-{clock.now()}")
    path.replace(aside)
    for file in _side_files(path, "-wal", "-shm"):
        file.unlink(missing_ok=True)
    log.error("The state %s is damaged (%s). It is now %s, and a new one starts.", path, str(error)[:80], aside.name)


def holding_file(lock_path: Path, what: Path) -> AbstractContextManager[object]:
    """The lock is taken at once, and held until the block ends."""
    try:
        return FileLock(lock_path, timeout=0, thread_local=False).acquire()
    except Timeout:
        raise _busy(what) from None


def holding_state(path: Path) -> AbstractContextManager[object]:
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
