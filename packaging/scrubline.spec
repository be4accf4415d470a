# The one-folder app. bundle.py runs it, with the flavour's torch first on the path.
import json
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata

sys.path.append(SPECPATH)
from bundling.pruning import pruned

root = Path(SPECPATH).parent
cuda = os.environ["SCRUBLINE_FLAVOUR"] == "cuda"
windows = sys.platform == "win32"

# transformers finds a model's module from its name in config.json.
MODELS = ["auto", "bert", "detr", "gemma", "gpt2", "llama", "resnet", "siglip", "whisper"]
LARGE_MODELS = [
    *("depth_anything", "dinov2", "dpt", "grounding_dino", "swin", "owlv2", "clip", "sam2", "sam2_video", "sam3"),
    *("sam3_video", "smolvlm", "idefics3", "qwen2", "qwen2_vl", "qwen3_vl"),
]
UNUSED = [
    *("matplotlib", "pandas", "tkinter", "readline", "mypy", "pytest", "_pytest", "hypothesis", "IPython", "decord"),
    *("kernels", "rapidocr", "triton", "pip", "PyInstaller", "pydantic.mypy", "pydantic.v1.mypy"),
    *("py", "pylab", "mpl_toolkits", "pytest_xdist", "trove_classifiers"),
]
FOR_CUDA = ["torchvision", "num2words", "nvidia", "cuda", "cuda_bindings"]


def modules(package, inside=""):
    """Read from the disk, since importing them all to list them takes minutes."""
    top = Path(find_spec(package).origin).parent
    names = (".".join(path.relative_to(top.parent).with_suffix("").parts) for path in (top / inside).rglob("*.py"))
    return [name.removesuffix(".__init__") for name in names if not re.search(r"_test$|\.modular_|__main__", name)]


def metadata(*names):
    return [one for name in names for one in copy_metadata(name)]


excluded = UNUSED + ([] if cuda else FOR_CUDA)
native = ["*.so", "*.so.*", "*.dll"]
analysis = Analysis(
    [str(root / "desktop" / "scrubline_desktop" / "launcher.py")],
    binaries=[one for name in ("llama_cpp", "ctranslate2") for one in collect_dynamic_libs(name, search_patterns=native)],
    datas=[
        *collect_data_files("scrubline_resources"),
        *collect_data_files("faster_whisper"),
        # These import each other by bare names, from their own folder.
        *collect_data_files("onnxruntime", include_py_files=True, includes=["transformers/*.py"]),
        *metadata("torch", "transformers", "peft", "accelerate", "huggingface_hub", "tokenizers", "safetensors"),
        *metadata("onnx", "onnxscript", "onnx_ir", "gguf", *(["torchvision", "num2words"] if cuda else [])),
    ],
    hiddenimports=[
        *modules("scrubline"),
        *modules("scrubline_desktop"),
        *modules("onnxscript", "function_libs/torch_lib"),
        *(one for name in MODELS + LARGE_MODELS * cuda for one in modules("transformers", f"models/{name}")),
        *(f"PySide6.{name}" for name in ("QtMultimedia", "QtPdf", "QtPdfWidgets", "QtSvg")),
        *(["torchvision", "num2words"] if cuda else []),
    ],
    excludes=excluded,
    # These read their own source: onnxscript to compile its operators, transformers to list its models.
    module_collection_mode={"onnxscript": "pyz+py", "transformers": "pyz+py", "peft": "pyz+py"},
)
files = pruned([*analysis.binaries, *analysis.datas], excluded)
archive = PYZ(analysis.pure)
manifest = str(root / "packaging" / "windows" / "scrubline.manifest")
looks = {"icon": os.environ["SCRUBLINE_ICON"], "manifest": manifest} if windows else {}
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, upx=False, **looks)
    for name, console in [("scrubline", True), *[("scrubline-window", False)] * windows]
]
COLLECT(*programs, files, name="scrubline", upx=False)

# Where each file came from, for the bill of materials.
Path(workpath, "contents.json").write_text(json.dumps([*analysis.pure, *files]), "utf-8")
