"""The one reader and writer of the zip files that travel between machines (docs/workstation.md).

Nothing is extracted by the archive's own names: a caller asks for a member, and says where it goes.
"""

from __future__ import annotations

import hashlib
import io
import re
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter, ValidationError

from scrubline.domain.errors import FormatError
from scrubline.formats.fields import describe_invalid
from scrubline.jobs.writing import whole_file

LONGEST_NAME = 200
MOST_FOLDERS = 3
MOST_EXPANSION = 20
FREE_EXPANSION_BYTES = 200 * 10**6
"""Text packs very well, so up to this size the ratio is not held against an archive."""
HASHES = "sha256.json"

_BLOCK_BYTES = 1 << 20
_ENTRY_BYTES = LONGEST_NAME + 100
_DIGESTS = TypeAdapter(dict[str, str])
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
_NOT_PORTABLE = re.compile(r'[\x00-\x1f<>:"|?*]|[. ]$')
_RUNNABLE = re.compile(
    r"\.(pkl|pickle|pt|pth|ckpt|joblib|dill|py[cdwo]?|so|dll|dylib|exe|com|bat|cmd|ps1|vbs|js|sh|lnk)", re.IGNORECASE
)


@dataclass(frozen=True)
class Kind:
    """One kind of archive, and its limits."""

    name: str
    """With its article, as in "it is not ..."."""
    suffix: str
    most_bytes: int
    most_members: int
    hashed: bool = False
    """Whether it lists the SHA-256 of each member, which every read then checks."""


class Refused(FormatError):
    """What is wrong inside an archive. `open_archive` adds which one it is."""


class Archive:
    def __init__(self, opened: zipfile.ZipFile, kind: Kind, size: int) -> None:
        self._zip, members = opened, opened.infolist()
        if len(members) > kind.most_members:
            raise Refused(f"it holds more than {kind.most_members:,} files")
        seen = set()
        for member in members:
            _check_member(member)
            # Windows and macOS take these for one name.
            if (name := unicodedata.normalize("NFC", member.filename).casefold().rstrip("/")) in seen:
                raise Refused(f"it holds {member.filename!r} twice")
            seen.add(name)
        self.sizes = {member.filename: member.file_size for member in members if not member.is_dir()}
        if (total := sum(self.sizes.values())) > kind.most_bytes:
            raise Refused(f"it unpacks to more than {_amount(kind.most_bytes)}")
        if total > max(FREE_EXPANSION_BYTES, MOST_EXPANSION * size):
            raise Refused(f"it unpacks to more than {MOST_EXPANSION} times its own size")
        self.hashes: dict[str, str] = {}
        if kind.hashed:
            self.hashes = _DIGESTS.validate_json(self.read(HASHES, kind.most_members * _ENTRY_BYTES))
            del self.sizes[HASHES]
            if odd := self.hashes.keys() ^ self.sizes.keys():
                raise Refused(f"{min(odd)[:LONGEST_NAME]!r} was added or removed since it was written")

    def read(self, name: str, most_bytes: int) -> bytes:
        if self.sizes.get(name, 0) > most_bytes:
            raise Refused(f"its {name} is larger than {_amount(most_bytes)}")
        return b"".join(self._blocks(name))

    def copy(self, name: str, out: Path) -> None:
        with whole_file(out) as unfinished, unfinished.open("wb") as file:
            file.writelines(self._blocks(name))

    def _blocks(self, name: str) -> Iterator[bytes]:
        if name not in self.sizes:
            raise Refused(f"it holds no {name}")
        digest, size = hashlib.sha256(), 0
        with _reading(), self._zip.open(name) as member:
            while block := member.read(_BLOCK_BYTES):
                digest.update(block)
                size += len(block)
                yield block
        if size != self.sizes[name] or self.hashes.get(name, digest.hexdigest()) != digest.hexdigest():
            raise Refused(f"its {name} is damaged, or was changed after it was written")


@contextmanager
def open_archive(path: Path, kind: Kind) -> Iterator[Archive]:
    """Every name and limit is checked before any member is read."""
    unusable = f"{path.name} is not {kind.name}"
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FormatError(f"{unusable}: it is not a file")
        file = _Rationed(path, kind)
    except OSError as error:
        raise FormatError(f"{path} cannot be read: {error.strerror}") from error
    try:
        with file:
            with _reading():
                opened = zipfile.ZipFile(file)
            with opened:
                yield Archive(opened, kind, status.st_size)
    except ValidationError as error:
        raise describe_invalid(error, unusable) from None
    except Refused as error:
        raise FormatError(f"{unusable}: {error}") from error


def check_suffix(out: Path, suffix: str) -> None:
    if out.suffix.lower() != suffix:
        raise FormatError(f"{out.name} must end in {suffix}")


def write_archive(out: Path, kind: Kind, members: Iterable[tuple[str, Path | bytes]]) -> None:
    """It bears no date. Nothing is compressed, since weights, features and video hardly shrink."""
    check_suffix(out, kind.suffix)
    with whole_file(out) as unfinished, zipfile.ZipFile(unfinished, "w") as archive:
        hashes = {}
        for name, data in members:
            entry, digest = zipfile.ZipInfo(name), hashlib.sha256()
            entry.file_size = len(data) if isinstance(data, bytes) else data.stat().st_size
            with io.BytesIO(data) if isinstance(data, bytes) else data.open("rb") as file:
                with archive.open(entry, "w") as member:
                    for block in iter(partial(file.read, _BLOCK_BYTES), b""):
                        digest.update(block)
                        member.write(block)
                hashes[name] = digest.hexdigest()
        if kind.hashed:
            archive.writestr(zipfile.ZipInfo(HASHES), _DIGESTS.dump_json(hashes, indent=1))


class _Rationed(io.BufferedReader):
    """zipfile reads and parses its whole list of members at once, so one of millions is refused at that read."""

    def __init__(self, path: Path, kind: Kind) -> None:
        super().__init__(io.FileIO(path))
        self._most_members = kind.most_members

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > 2 * _BLOCK_BYTES + self._most_members * _ENTRY_BYTES:
            raise Refused(f"it holds more than {self._most_members:,} files")
        return super().read(size)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(f"it cannot be read to its end ({error.strerror})") from error
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise Refused(f"it is another kind of file, is damaged, or was not copied whole ({error})") from error


def _check_member(member: zipfile.ZipInfo) -> None:
    name = member.orig_filename
    if len(name) > LONGEST_NAME:
        raise Refused(f"it holds a name of more than {LONGEST_NAME} characters")
    pieces = re.split(r"[/\\]", name.removesuffix("/"))
    if {"", ".."} & {*pieces} or name[1:2] == ":":
        raise Refused(f"{name!r} points outside its folder")
    if len(pieces) > MOST_FOLDERS + 1:
        raise Refused(f"{name!r} lies more than {MOST_FOLDERS} folders deep")
    if "\\" in name or any(_DEVICE.fullmatch(piece) or _NOT_PORTABLE.search(piece) for piece in pieces):
        raise Refused(f"{name!r} is a device's name, or one that Windows cannot hold")
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise Refused(f"{name!r} is a link or a device")
    if _RUNNABLE.fullmatch(PurePosixPath(name).suffix):
        raise Refused(f"{name!r} is a program or a pickle, which can run code")
    if member.flag_bits & 1:
        raise Refused("it is protected by a password")
    # zipfile sets no bound on what one read of the other methods may expand to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused(f"{name!r} is compressed by a method other than Deflate")


def _amount(size: int) -> str:
    return f"{size // 10**9} GB" if size >= 10**9 else f"{max(1, size // 10**6)} MB"
