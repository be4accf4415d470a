"""A library's folder: where it may lie, who may read it, and which process has it."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from scrubline.domain.errors import LibraryError
from scrubline.jobs.writing import delete, make_private
from scrubline.store.errors import LibraryInUse

DATABASE, WAL = "library.duckdb", "library.duckdb.wal"
KEPT = ("procedures", "search", "video-language", "assignments", "speech-corrections.csv", "trust.json")
"""What cannot be rebuilt, beside the database."""
MOUNTS = Path("/proc/self/mounts")

_FOLDERS = ("procedures", "search", "video-language", "assignments", "cache", "backups", "sample", "watch")
_OWN = re.compile(
    "|".join([*_FOLDERS, *KEPT, r"library\.(duckdb|lock|holder).*|window\.ini.*|audit\.log|eras\w+\.json"])
)
_LEFT_OVER = re.compile(r"tmp[a-z0-9_]{8}|\.[0-9a-f]{32}\.part")
_SHARE = re.compile(
    r"nfs\d?|cifs|smb\d?|smbfs|ncpfs|afs|coda|ceph|glusterfs|lustre|gpfs|beegfs|davfs|9p|vboxsf"
    r"|fuse\.(sshfs|rclone|s3fs|gcsfuse|blobfuse2?|glusterfs|ceph(-fuse)?|gvfsd-fuse|kio-fuse|davfs2?|smbnetfs)"
)


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """The folder, made if need be, private, and this process's alone."""
    if on_network(folder):
        raise LibraryError(
            f"the library {folder} is on a network share, where a dropped connection can ruin its database. Copy the"
            " whole folder to this computer's own disk, and name the copy with --library or SCRUBLINE_LIBRARY."
            " Videos can stay on the share"
        )
    # DuckDB's own lock is lost when any code in this process opens and closes the file.
    lock, holder = FileLock(folder / "library.lock", blocking=False, thread_local=False), folder / "library.holder"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise LibraryInUse(
            f"the library {folder} is open in another Scrubline window or command{_described(holder)}"
        ) from None
    except OSError as error:
        raise LibraryError(f"the library {folder} cannot be opened: {error.strerror}") from error
    try:
        with suppress(OSError):
            holder.write_text(f"{_role()} {os.getpid()}")
        with suppress(OSError):
            _tighten(folder)
        yield
    finally:
        with suppress(OSError):
            holder.unlink()
        lock.release()


def sweep(folder: Path) -> None:
    """Delete the temporary files of a process that was killed."""
    inner = [*folder.glob(f"{DATABASE}.new*"), *folder.glob("backups/.*"), *folder.glob("assignments/.*.part")]
    # Where anyone may write, such names may be other programs'.
    anyone = sys.platform != "win32" and folder.stat().st_mode & 0o002
    for path in inner + [one for one in folder.iterdir() if _LEFT_OVER.fullmatch(one.name) and not anyone]:
        with suppress(OSError):
            delete(path)


def on_network(folder: Path) -> bool:
    real = Path(os.path.realpath(folder))
    if sys.platform == "win32":
        import ctypes

        drive, remote = real.drive.removeprefix("\\\\?\\"), 4
        return (
            drive.upper().startswith(("\\\\", "UNC\\")) or ctypes.windll.kernel32.GetDriveTypeW(drive + "\\") == remote
        )
    try:
        mounts = [line.split(" ")[1:3] for line in os.fsdecode(MOUNTS.read_bytes()).split("\n") if line]
    except OSError:
        return False
    kinds = {Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place)): kind for place, kind in mounts}
    return bool(_SHARE.fullmatch(next((kinds[one] for one in (real, *real.parents) if one in kinds), "")))


def _tighten(folder: Path) -> None:
    """A folder that holds other things too is the user's, so there only what Scrubline makes is made private."""
    if all(_OWN.fullmatch(one.name) or _LEFT_OVER.fullmatch(one.name) for one in folder.iterdir()):
        make_private(folder)
        return
    if folder.stat().st_mode & 0o077:
        for name in _FOLDERS:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
    for one in folder.iterdir():
        if _OWN.fullmatch(one.name):
            make_private(one)


def _role() -> str:
    if "scrubline_desktop.window" in sys.modules:
        return "window"
    return "command" if "scrubline.cli" in sys.modules else "script"


def _described(holder: Path) -> str:
    with suppress(OSError, ValueError, KeyError):
        role, process = holder.read_text().split()
        return {
            "window": ". It is a window (process {}): use that one, or close it first",
            "command": ". It is a command (process {}): wait for it to finish, or stop it",
            "script": ". It is a script (process {}): wait for it to finish, or stop it",
        }[role].format(int(process))
    return "; close that one first"
