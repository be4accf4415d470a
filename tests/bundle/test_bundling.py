"""The parts of the bundle that can be tried without building it."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

import pytest

PACKAGING = Path(__file__).parents[2] / "packaging"
pytestmark = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="for x86-64 Linux")


@pytest.fixture
def bundling(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGING)
    return lambda name: import_module(f"bundling.{name}")


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("instruction", "refused"),
    [
        ("vfmadd231ps %ymm1,%ymm2,%ymm3", False),
        ("vaddps %zmm1,%zmm2,%zmm3", True),
        ("vpternlogd $1,%xmm1,%xmm2,%xmm3", True),
        ("{vex} vpdpbusd %ymm1,%ymm2,%ymm3", True),
        ("kmovw %k1,%eax", True),
    ],
)
def test_code_beyond_avx2_fails_the_build(bundling, tmp_path, instruction, refused):
    def assemble(name, text):
        out = write(tmp_path / "_internal" / name)
        subprocess.run(["as", "-o", out], input=f"{text}\n", text=True, check=True)

    assemble("hnswlib.so", "ret")
    assemble("llama_cpp/lib/libggml-cpu-skylakex.so", "vaddps %zmm1,%zmm2,%zmm3")
    assemble("llama_cpp/lib/libggml-cpu.so.1", instruction)
    check = bundling("instructions").require_avx2_at_most
    if refused:
        with pytest.raises(SystemExit, match=r"libggml-cpu\.so\.1 has 1 instructions beyond AVX2"):
            check(tmp_path)
    else:
        check(tmp_path)


def test_the_bill_lists_what_is_inside_with_its_licence(bundling, tmp_path):
    write(tmp_path / "_internal/av.libs/libx264-1.so.165", "x")
    write(tmp_path / "_internal/scrubline_resources/procedures/cholecystectomy/heads.safetensors")
    srt = distribution("srt")
    path = [tmp_path / "site"]
    shutil.copytree(srt._path, path[0] / srt._path.name)
    contents = [("srt", str(write(path[0] / "srt.py")), "PYMODULE")]
    write_materials = bundling("materials").write_materials
    write_materials(tmp_path, "cpu", contents, path)

    parts = {one["name"]: one for one in json.loads((tmp_path / "scrubline.cdx.json").read_text())["components"]}
    assert set(parts) == {"x264", "Cholecystectomy starter heads", "Python", "srt"}
    assert parts["x264"]["components"][0]["hashes"][0]["content"] == hashlib.sha256(b"x").hexdigest()
    assert "GNU GENERAL PUBLIC LICENSE" in next((tmp_path / "licences/x264").iterdir()).read_text()
    assert "Not for commercial use" in (tmp_path / "LICENCES.txt").read_text()
    with pytest.raises(SystemExit, match=r"no licence text was found for libstray\.so"):
        write_materials(tmp_path, "cpu", [("libstray.so", str(write(tmp_path / "libstray.so")), "BINARY")], [])


def unpacked(folder, *names):
    shutil.copytree(PACKAGING / "linux", folder)
    for name in ("scrubline", "scrubline.svg", *names):
        write(folder / name, folder.name)
    files = [path for path in folder.rglob("*") if path.is_file()]
    sums = (f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder)}\n" for path in files)
    write(folder / "SHA256SUMS", "".join(sums))
    return folder


def test_install_upgrade_and_uninstall_leave_other_files_alone(tmp_path):
    root = tmp_path / "the root"
    app, command = root / "opt/scrubline", root / "usr/local/bin/scrubline"

    def run(script):
        done = subprocess.run(["sh", script], env=os.environ | {"DESTDIR": str(root)}, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert run(unpacked(tmp_path / "one", "_internal/old one") / "install.sh") == (0, "")
    assert command.read_text() == "one" and app.stat().st_mode & 0o777 == 0o755
    assert (root / "usr/local/share/applications/scrubline.desktop").is_file()
    library = write(app / "library/library.duckdb", "cases")

    write(unpacked(tmp_path / "damaged") / "scrubline", "changed")
    code, said = run(tmp_path / "damaged/install.sh")
    assert code and "damaged; nothing was installed" in said and command.read_text() == "one"

    assert run(unpacked(tmp_path / "two") / "install.sh") == (0, "")
    assert command.read_text() == "two" and not (app / "_internal").exists()
    assert app.stat().st_mode & 0o777 == 0o755
    assert run(app / "uninstall.sh") == (0, "")
    assert [path for path in root.rglob("*") if not path.is_dir()] == [library]


@pytest.mark.parametrize(
    ("call", "passes"),
    [
        ('connect(3, {sa_family=AF_UNIX, sun_path=@"/tmp/.X11-unix/X0"}, 20) = 0', True),
        ('connect(3, {sa_family=AF_UNIX, sun_path="/tmp/pulse-PKdht18n/native"}, 110) = -1 ENOENT', True),
        ('openat(AT_FDCWD, "/opt/scrubline/_internal/libpython3.11.so.1.0", O_RDONLY) = 3', True),
        ('connect(3, {sa_family=AF_INET, sin_addr=inet_addr("192.0.2.1")}, 16) = -1 ENETUNREACH', False),
        ('sendto(3, "x", 1, 0, {sa_family=AF_INET6, sin6_port=htons(53)}, 28) = -1 ENETUNREACH', False),
        ('openat(AT_FDCWD, "/etc/resolv.conf", O_RDONLY) = -1 ENOENT', False),
        ('connect(3, {sa_family=AF_UNIX, sun_path="/run/systemd/resolve/io.systemd.Resolve"}, 42) = -1 ENOENT', False),
        ('openat(AT_FDCWD, "/usr/lib/python3.11/os.py", O_RDONLY) = 3', False),
    ],
)
def test_a_written_trace_is_judged(tmp_path, call, passes):
    trace = write(tmp_path / "a.trace", f'7 execve("/opt/scrubline/scrubline", [], 0) = 0\n7 {call}\n')
    judged = subprocess.run(["bash", PACKAGING / "judge-traces.sh", trace], capture_output=True)
    assert (judged.returncode == 0) == passes
