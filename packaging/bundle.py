"""Builds dist/scrubline/: the program, its models, hashes, a bill of materials and licences (docs/install.md).

It bundles this checkout's source and the libraries of the Python that runs it, which it leaves unchanged.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = [str(HERE.parent / name) for name in ("engine", "desktop", "resources")]
sys.path[:0] = SOURCES

from bundling.instructions import require_avx2_at_most  # noqa: E402
from bundling.materials import write_materials  # noqa: E402

from scrubline import __version__  # noqa: E402
from scrubline.domain.errors import ScrublineError  # noqa: E402
from scrubline.library.doctor import SUMS  # noqa: E402
from scrubline.models.packs import MANIFEST, STANDARD, Manifest, open_pack, sha256  # noqa: E402
from scrubline_resources import ROOT  # noqa: E402

WINDOWS = sys.platform == "win32"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
LOGO = ROOT / "icons" / "logo.svg"


def parse() -> Namespace:
    parser = ArgumentParser(description="Build the offline bundle.")
    parser.add_argument("--flavour", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument(
        "--torch", metavar="WHEEL", help="the CPU flavour's torch, as a file or a requirement, not from PyTorch's index"
    )
    parser.add_argument("--out", type=Path, default=HERE.parent / "dist", metavar="DIR")
    parser.add_argument("--work", type=Path, default=HERE.parent / "build", metavar="DIR")
    options = parser.parse_args()
    if options.torch and options.flavour == "cuda":
        parser.error("the CUDA flavour takes this environment's torch, with the libraries that came with it")
    return options


def cpu_torch(named: str | None, work: Path) -> Path:
    """A folder that holds torch's CPU build alone, to stand in front of the environment's own."""
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    pinned = next(one for one in project["dependencies"] if one.startswith("torch=="))
    wanted = [named] if named else [f"{pinned}+cpu", "--index-url", CPU_INDEX]
    shutil.rmtree(folder := work / "torch", ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", str(folder)]
    if subprocess.run([*pip, *wanted]).returncode:
        raise SystemExit("torch's CPU build could not be installed; name a wheel of it with --torch")
    return folder


def require_flavour(flavour: str, environment: dict[str, str]) -> None:
    asking = (
        "import llama_cpp, torch; print(int(bool(torch.version.cuda)), int(llama_cpp.llama_supports_gpu_offload()))"
    )
    answer = subprocess.check_output([sys.executable, "-c", asking], env=environment).split()[-2:]
    torch, llama = (one == b"1" for one in answer)
    if torch != (flavour == "cuda"):
        raise SystemExit(f"this torch is not a {flavour.upper()} build")
    if llama and flavour == "cpu":
        raise SystemExit("this llama.cpp needs CUDA; build the CPU flavour where it was compiled with GGML_CUDA=OFF")
    if not llama and flavour == "cuda":
        print("This llama.cpp has no CUDA, so the planner will run on the processor.", file=sys.stderr)


def write_icon(out: Path) -> Path:
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(LOGO))
    reader.setScaledSize(QSize(256, 256))
    if not reader.read().save(str(out)):
        raise SystemExit("the icon could not be drawn")
    return out


def copy_models(app: Path) -> None:
    for role in STANDARD:
        folder = open_pack(role, verify=True).folder
        (out := app / "models" / role).mkdir(parents=True)
        for name in (MANIFEST, *Manifest.model_validate_json((folder / MANIFEST).read_bytes()).sha256):
            shutil.copyfile(folder / name, out / name)


def write_sums(folder: Path, files: list[Path], name: str = SUMS) -> None:
    lines = (f"{sha256(path)}  {path.relative_to(folder).as_posix()}\n" for path in sorted(files))
    (folder / name).write_text("".join(lines), "utf-8", newline="\n")


def for_everyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    member.mode, member.uid, member.gid, member.uname, member.gname = mode, 0, 0, "root", "root"
    return member


def pack(app: Path, name: str, icon: Path) -> list[Path]:
    if WINDOWS:
        compiler = shutil.which("iscc") or rf"{os.environ['PROGRAMFILES(X86)']}\Inno Setup 6\ISCC.exe"
        defined = (f"/DVersion={__version__}", f"/DBundle={app}", f"/DIcon={icon}", f"/O{app.parent}", f"/F{name}")
        subprocess.run([compiler, "/Q", *defined, HERE / "windows" / "scrubline.iss"], check=True)
        return [app.parent / f"{name}.exe", *app.parent.glob(f"{name}-*.bin")]
    # Model weights, which are half of it, hardly compress.
    with tarfile.open(out := app.parent / f"{name}.tar", "w") as archive:
        archive.add(app, "scrubline", filter=for_everyone)
    return [out]


def build(options: Namespace) -> None:
    out, work = options.out.resolve(), options.work.resolve()
    app, icon = out / "scrubline", work / "scrubline.ico"
    work.mkdir(parents=True, exist_ok=True)
    for role in STANDARD:
        open_pack(role)
    first = [str(cpu_torch(options.torch, work))] if options.flavour == "cpu" else []
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [*first, *SOURCES, os.environ.get("PYTHONPATH")])),
        "SCRUBLINE_FLAVOUR": options.flavour,
        "SCRUBLINE_ICON": str(write_icon(icon)) if WINDOWS else "",
    }
    require_flavour(options.flavour, environment)
    freeze = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", HERE / "scrubline.spec"]
    subprocess.run([*freeze, "--distpath", out, "--workpath", work], env=environment, check=True)
    require_avx2_at_most(app)

    copy_models(app)
    if not WINDOWS:
        shutil.copyfile(LOGO, app / "scrubline.svg")
        for script in (HERE / "linux").iterdir():
            Path(shutil.copy(script, app)).chmod(0o755 if script.suffix == ".sh" else 0o644)
    contents = json.loads((work / "scrubline" / "contents.json").read_bytes())
    write_materials(app, options.flavour, contents, [*first, *sys.path])
    write_sums(app, [path for path in app.rglob("*") if path.is_file()])

    name = f"scrubline-{__version__}-{options.flavour}-{'windows' if WINDOWS else 'linux'}-x86_64"
    packed = pack(app, name, icon)
    write_sums(out, packed, f"{name}.sha256")
    print(f"{packed[0]} ({sum(path.stat().st_size for path in packed) / 1e9:.1f} GB)")


if __name__ == "__main__":
    try:
        build(parse())
    except (ScrublineError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
