"""What the large, optional models share: loading a transformers folder, and batches that shrink to fit."""

from __future__ import annotations

import gc
import json
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.errors import ModelError
from scrubline.models.packs import ModelPack
from scrubline.models.runtime import has_bfloat16, has_cuda

T = TypeVar("T")
R = TypeVar("R")
Picture = NDArray[np.uint8]
"""RGB. Always an array, since a processor would fetch a string as an address."""

CAPABLE_BYTES = 15 * 10**9
GPU_BATCH = 8
GPU_SPARE_BYTES = 3 << 30
"""Left free of weights. The layers that then do not fit stay in main memory, and visit the card in turn."""


def has_capable_gpu() -> bool:
    if not has_cuda():
        return False
    import torch

    return torch.cuda.mem_get_info()[1] >= CAPABLE_BYTES


class Batches:
    """Running out of memory halves the size, for the rest of the work too."""

    def __init__(self, size: int) -> None:
        self.size = size

    def run(self, work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
        results: list[R] = []
        while len(results) < len(items):
            batch = items[len(results) : len(results) + self.size]
            try:
                results += work(batch)
                continue
            except (MemoryError, RuntimeError) as error:
                # The CPU's allocator has no exception of its own.
                if isinstance(error, RuntimeError) and not any(map(str(error).__contains__, _NO_MEMORY)):
                    raise
            if len(batch) == 1:
                raise ModelError("there is not enough memory for this model, even for one frame at a time")
            self.size = len(batch) // 2
            _free_memory()  # Only here, since the exception holds the failed batch's tensors.
        return results


_NO_MEMORY = ("out of memory", "can't allocate memory")


class LargeModel:
    """Loads on first use, and leaves memory at the end of a `with` block, so that models can take turns."""

    model_class: str
    processor_class = "AutoProcessor"
    half_precision: ClassVar[bool] = False

    def __init__(self, pack: ModelPack) -> None:
        self.pack = pack
        self.batches = Batches(GPU_BATCH if has_cuda() else 1)
        self._loaded: tuple[Any, Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._loaded:
            self._loaded = None
            _free_memory()

    @property
    def model_type(self) -> str:
        return str(json.loads((self.pack.folder / "config.json").read_bytes()).get("model_type"))

    @property
    def processor(self) -> Any:
        return self._load()[1]

    @property
    def model(self) -> Any:
        return self._load()[0]

    def _placed(self, inputs: Any) -> Any:
        import transformers

        untyped: Any = transformers
        return untyped.BatchFeature(dict(inputs)).to(device=self.model.device, dtype=self.model.dtype)

    def _forward(self, inputs: Any, **options: object) -> Any:
        import torch

        with torch.inference_mode():
            return self.model(**self._placed(inputs), **options)

    def _load(self) -> tuple[Any, Any]:
        if self._loaded is None:
            import torch
            import transformers

            untyped: Any = transformers
            untyped.logging.set_verbosity_error()
            untyped.logging.disable_progress_bar()
            half = torch.bfloat16 if has_bfloat16() else torch.float16 if has_cuda() else torch.float32
            options: dict[str, Any] = {"dtype": half if self.half_precision else torch.float32}
            if has_cuda():
                room = {0: max(0, torch.cuda.mem_get_info()[0] - GPU_SPARE_BYTES), "cpu": 1 << 40}
                options |= {"device_map": "auto", "max_memory": room} if self.half_precision else {"device_map": 0}
            folder, safely = self.pack.folder, {"local_files_only": True, "trust_remote_code": False}
            try:
                processor = getattr(untyped, self.processor_class).from_pretrained(folder, **safely)
                model, loading = getattr(untyped, self.model_class).from_pretrained(
                    folder, use_safetensors=True, output_loading_info=True, **safely, **options
                )
            except ImportError:
                raise ModelError("the large models need the `full` extra; see docs/full-twins.md") from None
            except (OSError, ValueError, RuntimeError) as error:
                raise ModelError(f"{self.pack.source} cannot be loaded: {str(error).splitlines()[0]}") from None
            if loading["missing_keys"]:
                raise ModelError(f"{self.pack.source} has no weights for {min(loading['missing_keys'])}")
            self._loaded = model.eval(), processor
        return self._loaded


def _free_memory() -> None:
    gc.collect()
    if has_cuda():
        import torch

        torch.cuda.empty_cache()
