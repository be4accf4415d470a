"""Writing a file so that a failure, a stop or a power cut leaves any earlier one whole; and keeping folders private."""

from __future__ import annotations

import os
import shutil
import stat
import struct
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from scrubline.domain.errors import FormatError, ScrublineError

_DEFAULT_ACL = "system.posix_acl_default"
_OWNER_ONLY = struct.pack("<I" + "HHi" * 3, 2, 0x01, 7, -1, 0x04, 0, -1, 0x20, 0, -1)
"""Linux's encoding of `user::rwx,group::---,other::---`."""


@contextmanager
def whole_file(path: Path, failure: type[ScrublineError] = FormatError) -> Iterator[Path]:
    """A hidden, private path to write to, which takes the place of `path` if the block ends well.

    It is then on the disk, with the permissions of the file that it replaces, or else of any new file in that folder.
    """
    partial = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        if path.exists() and not path.is_file():  # A pipe or a device would be replaced, and not written to.
            raise failure(f"{path} cannot be written: it is {'a folder' if path.is_dir() else 'not a file'}")
        partial.touch()
        mode = stat.S_IMODE((path if path.is_file() else partial).stat().st_mode)
        _set_mode(partial, 0o600)
        yield partial
        sync(partial)
        _set_mode(partial, mode)
        partial.replace(path)
        sync(path.parent)
    except OSError as error:
        raise failure(f"{path} cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: Path, data: bytes, failure: type[ScrublineError] = FormatError) -> None:
    with whole_file(path, failure) as partial:
        partial.write_bytes(data)


def sync(path: Path) -> None:
    """Put a file's bytes, or a folder's names, on the disk."""
    if not path.is_dir():
        with path.open("r+b" if sys.platform == "win32" else "rb") as file:
            os.fsync(file.fileno())
        return
    with suppress(OSError):  # Windows and some shares cannot do this for a folder.
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def sync_tree(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        sync(path)


def delete(path: Path) -> None:
    """A file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_private(path: Path) -> None:
    """Shut others out of a file, or a folder and all in it. On Linux, what any process makes there later is so too."""
    if path.is_symlink() or not path.exists():
        return
    loose = path.stat().st_mode & 0o077
    if not path.is_dir():
        if loose:
            _set_mode(path, 0o600)
    elif sys.platform != "win32" and (_pass_on_privacy(path) or loose):
        _set_mode(path, 0o700)
        with suppress(PermissionError):
            for inner in path.iterdir():
                make_private(inner)


def private_cache(name: str) -> Path:
    """A folder in the user's own cache, for training that belongs to no library."""
    home = user_cache_path("scrubline", appauthor=False)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    make_private(home)
    return home / name


def _pass_on_privacy(folder: Path) -> bool:
    """Whether that changed anything. Unlike a umask, it leaves alone what a script writes elsewhere."""
    if sys.platform == "linux":
        with suppress(OSError):
            if _DEFAULT_ACL not in os.listxattr(folder) or os.getxattr(folder, _DEFAULT_ACL) != _OWNER_ONLY:
                os.setxattr(folder, _DEFAULT_ACL, _OWNER_ONLY)
                return True
    return False


def _set_mode(path: Path, mode: int) -> None:
    with suppress(OSError):  # Memory sticks and shares may have no permissions to set.
        path.chmod(mode)
