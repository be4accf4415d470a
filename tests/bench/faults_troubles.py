"""A full disk and other troubles, through the API and the command line: python -m tests.bench.faults_troubles

Each must give a message that names its cause, and lose nothing. Each runs in a child, whose mounts and limits end
with it.
"""

import argparse
import ctypes
import io
import os
import re
import resource
import shutil
import sys
import tempfile
import threading
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import psutil

from scrubline import cli
from scrubline.domain.errors import ScrublineError
from scrubline.domain.spans import Track
from scrubline.library import Library
from scrubline.models.packs import MANIFEST, Manifest, Role, models_folder, open_pack
from tests.bench.faults_process import Child, apart
from tests.bench.faults_scripts import make_filmed, make_labelled, state_of

_LIBC = ctypes.CDLL(None)
_NEW_MOUNTS, _ALL_PRIVATE, _NOBODY = 0x20000, 0x44000, 65534
FULL, DENIED = "No space|File too large|disk is (nearly )?full", "denied"


def refused(say, what, cause, call, *args):
    try:
        call(*args)
    except ScrublineError as error:
        assert re.search(cause, str(error)), f"{what}: the message does not name the cause: {error}"
        return say({"what": what, "message": str(error)})
    raise AssertionError(f"{what}: it was not refused")


def command(folder, *arguments):
    """All that it prints. It fails as the API does."""
    with redirect_stderr(io.StringIO()) as told, redirect_stdout(told):
        code = cli.main(["--library", str(folder), *map(str, arguments)], None)
    if code:
        raise ScrublineError(" / ".join(told.getvalue().splitlines()[-2:]))
    return told.getvalue()


def state_in(folder):
    with Library(folder) as library:
        return state_of(library)


def small_disk(folder):
    """Whether `folder` is now a disk of 24 MB, which only this process and its workers see."""
    folder.mkdir()
    alone = not _LIBC.unshare(_NEW_MOUNTS) and not _LIBC.mount(b"none", b"/", None, _ALL_PRIVATE, None)
    return alone and not _LIBC.mount(b"tmpfs", bytes(folder), b"tmpfs", 0, b"size=24m")


@contextmanager
def filled(disk, spare=0):
    if os.path.ismount(disk):
        with (disk / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - spare)
        yield
        (disk / "ballast").unlink()
    else:
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (spare, usual[1]))
        yield
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def full_disk(say, home):
    say({"what": "the disk", "message": "a tmpfs" if small_disk(disk := home / "disk") else "a limit on file size"})
    folder = shutil.copytree(home / "labelled", disk / "library")
    with Library(folder) as library:
        library.add_span("one", Track.NOTES, 0, None, "before")
        state = state_of(library)
        for spare in (0, 8192):  # With a little room, the database's log breaks off part-way.
            with filled(disk, spare):
                refused(say, "import", FULL, library.import_files, [home / "steps.csv"], "one")
                refused(say, "export", FULL, library.export_case, "one", disk / "out.json")
                refused(say, "backup", FULL, library.back_up)
                assert state_of(library) == state, "the library cannot be read as it was"
        with filled(disk):
            refused(say, "procedure", FULL, library.save_procedure, library.procedure("mine"))
        library.add_span("one", Track.NOTES, 10**6, None, "after there is room again")
        state = state_of(library)
        with filled(disk):
            library.close()
    with filled(disk):
        refused(say, "scrubline import", FULL, command, folder, "import", home / "steps.csv", "--case", "one")
    assert state_in(folder) == state and not (disk / "out.json").exists()


def full_disk_in_analysis(say, home):
    small_disk(disk := home / "disk for features")
    folder = shutil.copytree(home / "filmed", disk / "library")
    state = state_in(folder)
    with filled(disk, 500_000):
        refused(say, "scrubline analyse", FULL, command, folder, "analyse", "long")
    assert state_in(folder) == state and not list(folder.rglob("*.part"))


def read_only(say, home):
    folder, out = shutil.copytree(home / "labelled", home / "locked"), home / "locked out"
    out.mkdir(mode=0o500)
    state = state_in(folder)
    command(folder, "export", "one", home / "allowed.json")  # Another user may be unable to import what it needs.
    paths = [folder, *folder.rglob("*")]
    if os.geteuid() == 0:  # Root ignores modes.
        home.chmod(0o755)
        for path in paths:
            os.chown(path, _NOBODY, _NOBODY)
        os.setuid(_NOBODY)
    with Library(folder) as library:
        refused(say, "export", DENIED, library.export_case, "one", out / "a.json")
    refused(say, "scrubline export", DENIED, command, folder, "export", "one", out / "a.json")
    refused(say, "a new library", DENIED, Library, out / "new")
    modes = {path: path.stat().st_mode for path in paths if path.exists()}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    refused(say, "opening", DENIED, Library, folder)
    refused(say, "scrubline rename", DENIED, command, folder, "rename", "one", "two")
    for path, mode in modes.items():
        path.chmod(mode)
    assert state_in(folder) == state


def _interrupted_analysis(say, home, name, cause, interrupt, mend):
    """`interrupt` is called as the worker turns to the frames, and `mend` after each failure."""
    folder = shutil.copytree(home / "filmed", home / name)
    state = state_in(folder)
    with Library(folder) as library:

        def report(progress):
            if progress.stage == "Analysing":
                interrupt()

        refused(say, "analyse", cause, library.analyse, "long", report)
    mend()
    shutil.rmtree(features := folder / "cache" / "features", ignore_errors=True)
    over = threading.Event()

    def watch():
        while not features.exists() and not over.wait(0.002):
            pass
        interrupt()

    (thread := threading.Thread(target=watch)).start()
    try:
        refused(say, "scrubline analyse", cause, command, folder, "analyse", "long")
    finally:
        over.set()
        thread.join()
        mend()
    assert state_in(folder) == state


def vanished_video(say, home):
    video, away = home / "long.mp4", home / "away"
    gone = "long.mp4 (is missing|cannot be decoded)"
    try:
        # An open file outlives its name, where one on a lost share does not, so it is emptied as well.
        shutil.copy2(video, away)
        _interrupted_analysis(say, home, "vanishing", gone, lambda: _lose(video), lambda: shutil.copy2(away, video))
    finally:
        shutil.copy2(away, video)


def _lose(video):
    with suppress(FileNotFoundError):
        os.truncate(video, 0)
        video.unlink()


def killed_worker(say, home):
    def kill():
        for worker in psutil.Process().children():
            worker.kill()

    _interrupted_analysis(say, home, "bereft", "process was ended by the system", kill, lambda: None)


def corrupt_models(say, home):
    """Each installed role's smallest file of weights, in a copy of its pack whose other files are links."""
    installed, own = models_folder(), home / "models"
    os.environ["SCRUBLINE_MODELS"] = str(own)
    folder = shutil.copytree(home / "filmed", home / "misled")
    users = {Role.FRAMES: ("analyse", "long"), Role.TEXT: ("search", "clipping")}
    command(folder, "import", home / "one.json")
    state, roles = state_in(folder), [role for role in Role if (installed / role).exists()]
    for role in roles:
        shutil.copytree(installed / role, own / role, copy_function=os.symlink)
    for role in roles:
        names = Manifest.model_validate_json((own / role / MANIFEST).read_bytes()).sha256
        weights = [own / role / name for name in names if name.endswith((".onnx", ".gguf", ".bin", ".safetensors"))]
        (path := min(weights, key=lambda one: one.stat().st_size)).unlink()
        status = shutil.copyfile(installed / role / path.name, path).stat()
        cause = f"the {role} model's file {path.name} is missing or damaged"
        if role in users:
            open_pack(role)  # So that it is remembered as sound.
        with path.open("r+b") as file:
            byte = os.pread(file.fileno(), 1, status.st_size // 2)[0]
            os.pwrite(file.fileno(), bytes([byte ^ 1]), status.st_size // 2)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        refused(say, "one bit flipped", cause, open_pack, role)
        if role in users:
            refused(say, f"scrubline {users[role][0]}", cause, command, folder, *users[role])
        elif role == Role.PLANNER:  # Search does without it, and says so.
            (note,) = (line for line in command(folder, "search", "clipping").splitlines() if cause in line)
            say({"what": "scrubline search", "message": note})
        os.truncate(path, status.st_size // 50)
        refused(say, "cut short", cause, open_pack, role)
        path.unlink()
        path.symlink_to(installed / role / path.name)
    assert roles and state_in(folder) == state


TROUBLES = {
    one.__name__: one
    for one in (full_disk, full_disk_in_analysis, read_only, vanished_video, killed_worker, corrupt_models)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TROUBLES, nargs="+", default=TROUBLES, metavar="TROUBLE")
    options, faults = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for make in (make_labelled, make_filmed):
            apart(make, Path(scratch))
        for name in options.only:
            said, code = Child(TROUBLES[name], Path(scratch)).finish()
            lines = (one.get("failed") or f"{one['what']}: {one['message'].replace(scratch, '')}" for one in said)
            print(f"{name}: {'FAULT' if code else 'nothing lost'}", *dict.fromkeys(lines), sep="\n    ", flush=True)
            faults += bool(code)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
