"""The frame encoder in fp32, which the quick one is measured against."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from scrubline.models.fetch import source_folder
from scrubline.models.frames import SIDE, FrameEncoder, Precision, network_input
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import cores, onnx_session


class SlowEncoder(FrameEncoder):
    """ONNX Runtime gives the same numbers as transformers does, in half the time."""

    def __init__(self):
        super().__init__(open_pack(Role.FRAMES), Precision.FLOAT)
        self.like_keys, self._session = [self.key], None

    def _run_torch(self, pictures):
        import torch

        from scrubline.models.convert import export_onnx
        from scrubline.models.networks import FrameNetwork

        if not self._session:
            network = FrameNetwork(source_folder(Role.FRAMES)).eval()
            with TemporaryDirectory() as folder:
                path = Path(folder, "model.onnx")
                export_onnx(network, {"pixels": torch.zeros(1, 3, SIDE, SIDE)}, None).save(path, external_data=False)
                self._session = onnx_session(path, cores())
        outputs = [self._session.run(None, {"pixels": network_input(one)}) for one in pictures]
        return [np.concatenate(output) for output in zip(*outputs, strict=True)]
