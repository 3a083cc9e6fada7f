"""What an exported file must pass before it is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError

# From model_builder.cc and gpu_compatibility.cc in TensorFlow Lite. Its Python analyzer is no
# substitute: in 2.22 it calls every model compatible.
_GPU_OPERATORS = frozenset(
    """
    ABS ADD AVERAGE_POOL_2D BATCH_MATMUL CONCATENATION CONV_2D COS DEPTHWISE_CONV_2D DEPTH_TO_SPACE
    DEQUANTIZE DIV ELU EXP FULLY_CONNECTED HARD_SWISH LEAKY_RELU LOG LOGISTIC MAXIMUM MAX_POOL_2D
    MEAN MINIMUM MIRROR_PAD MUL NEG PACK PAD POW PRELU QUANTIZE REDUCE_MAX REDUCE_MIN REDUCE_PROD
    RELU RELU6 RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR RSQRT SIN SLICE SOFTMAX
    SPACE_TO_DEPTH SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE STRIDED_SLICE SUB SUM TANH TRANSPOSE
    TRANSPOSE_CONV
    """.split()
)

_LARGEST_FLOAT32_DIFFERENCE = 1e-3
_LARGEST_MEAN_DIFFERENCE = {"float32": 1e-4, "float16": 0.003, "int8": 0.02}
_LEAST_OVERLAP = {"float32": 0.999, "float16": 0.98, "int8": 0.9}


def check_xnnpack(content: bytes) -> None:
    """XNNPACK must take the whole graph, as one partition."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    operators = interpreter._get_ops_details()
    partitions = [op for op in operators if op["op_name"] == "DELEGATE"]
    source, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    # An int8 file first shifts its uint8 input by 128, which LiteRT does for itself.
    first = operators[0]["outputs"][0] if source["dtype"] == np.uint8 else source["index"]
    if not (
        len(partitions) == 1
        and first in partitions[0]["inputs"]
        and result["index"] in partitions[0]["outputs"]
    ):
        raise LMNetError(
            f"XNNPACK does not take the graph as one partition (it makes {len(partitions)}); "
            "try another --precision or --input_size"
        )


def check_gpu(content: bytes) -> None:
    """Every operator must be on the GPU delegate's list."""
    used = {op["op_name"] for op in Interpreter(model_content=content)._get_ops_details()}
    if others := sorted(used - _GPU_OPERATORS):
        raise LMNetError(f"the GPU delegate lacks {', '.join(others)}; build the network without")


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
        got, wanted = (np.concatenate([one.ravel() for one in side]) for side in (maps, references))
        difference, marked, true = np.abs(got - wanted), got > 0.5, wanted > 0.5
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
