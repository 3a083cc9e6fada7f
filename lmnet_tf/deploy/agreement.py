"""How closely an exported file must follow its Keras model to be written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError

_LARGEST_FLOAT32_DIFFERENCE = 1e-3
_LARGEST_MEAN_DIFFERENCE = {"float32": 1e-4, "float16": 0.003, "dynamic": 0.02, "int8": 0.02}
_LEAST_OVERLAP = {"float32": 0.999, "float16": 0.98, "dynamic": 0.9, "int8": 0.9}


@dataclass(frozen=True)
class Agreement:
    """How close a file's maps are to the Keras model's. `overlap` is the masks' IoU."""

    largest_difference: float
    mean_difference: float
    overlap: float

    @classmethod
    def measure(
        cls, maps: Sequence[NDArray[Any]], references: Sequence[NDArray[Any]]
    ) -> "Agreement":
        """Of answers shaped (height, width, channels), whose first channel is the map."""
        difference = np.abs(np.subtract(maps, references))
        got, wanted = (np.array(side)[..., 0] for side in (maps, references))
        marked, true = got > 0.5, wanted > 0.5
        # Pixels that the float model itself all but leaves open count neither way.
        decided = np.abs(wanted - 0.5) > 0.01
        overlap = ((marked & true & decided).sum() + 1) / (((marked | true) & decided).sum() + 1)
        return cls(float(difference.max()), float(difference.mean()), float(overlap))

    def __str__(self) -> str:
        return (
            f"largest difference {self.largest_difference:.2g}, "
            f"mean {self.mean_difference:.2g}, mask IoU {self.overlap:.4f}"
        )

    def check(self, precision: str) -> None:
        if not (
            self.mean_difference <= _LARGEST_MEAN_DIFFERENCE[precision]
            and self.overlap >= _LEAST_OVERLAP[precision]
            and (precision != "float32" or self.largest_difference <= _LARGEST_FLOAT32_DIFFERENCE)
        ):
            raise LMNetError(
                f"the {precision} file has degraded ({self}) and was not written; use a higher "
                "--precision or, for int8, more varied --calibration pictures"
            )
