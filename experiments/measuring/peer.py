"""U2-Net-p (Qin et al., 2020), from rembg's ONNX file and with rembg's preparation."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import Pixels

_SIDE = 320
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class U2NetP:
    def __init__(self, path: str, threads: int) -> None:
        if not Path(path).is_file():
            raise LMNetError(f"no file {path!r}; give the path of rembg's u2netp.onnx as --peer")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Spinning threads would slow whatever is timed next.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(path, options)

    @staticmethod
    def prepare(rgb: Pixels) -> NDArray[Any]:
        small = np.asarray(Image.fromarray(rgb).resize((_SIDE, _SIDE), Image.Resampling.LANCZOS))
        normalised = (small / max(small.max(), 1) - _MEAN) / _DEVIATION
        return normalised.transpose(2, 0, 1)[None].astype(np.float32)

    def network(self, prepared: NDArray[Any]) -> NDArray[Any]:
        return self._session.run(None, {"input.1": prepared})[0][0, 0]

    def map(self, rgb: Pixels) -> Pixels:
        levels = Image.fromarray(np.rint(255 * self.network(self.prepare(rgb))).astype(np.uint8))
        return np.asarray(levels.resize(rgb.shape[1::-1], Image.Resampling.LANCZOS))
