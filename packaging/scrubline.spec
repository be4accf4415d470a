# A one-folder build for the CPU. It leaves torch out, so it runs models and teaches probes, but trains no network.
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs, collect_submodules

root = Path(SPECPATH).parent
resources = root / "resources" / "scrubline_resources"
shipped = [path for path in resources.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc")]

analysis = Analysis(
    [str(root / "desktop" / "scrubline_desktop" / "launcher.py")],
    pathex=[str(root / name) for name in ("engine", "desktop", "resources")],
    binaries=collect_dynamic_libs("llama_cpp", search_patterns=["*.so", "*.so.*", "*.dll"]),
    datas=[
        (str(path), str(path.parent.relative_to(resources.parent)))
        for path in shipped
        if "training" not in path.relative_to(resources).parts
    ],
    hiddenimports=[*collect_submodules("scrubline.cli"), "pydicom", "typst", "PySide6.QtPdf", "PySide6.QtPdfWidgets"],
    excludes=[
        *("scrubline.models.convert", "scrubline.models.networks", "scrubline.models.people_network"),
        *("torch", "torchvision", "transformers", "peft", "onnx", "onnxscript", "huggingface_hub"),
        *("matplotlib", "pandas", "PIL", "tkinter", "mypy", "pytest", "hypothesis"),
    ],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="scrubline")
COLLECT(program, analysis.binaries, analysis.datas, name="scrubline")
