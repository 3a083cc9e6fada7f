"""Runs one of our .tflite files in LiteRT."""

import json
import struct
from queue import SimpleQueue
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from flatbuffers.table import Table
from numpy.typing import NDArray

from lmnet_tf.errors import LMNetError
from lmnet_tf.runtime.framing import MODES, Framing, Pixels
from lmnet_tf.zoo import MODELS

METADATA_NAME = "lmnet_tf"
METADATA_VERSION = 2  # A saliency model is still written as 1.


def _field(table: Table, number: int) -> int:
    return int(table.Offset(4 + 2 * number))


def _children(table: Table, number: int) -> list[Table]:
    field = _field(table, number)
    places = (table.Vector(field) + 4 * i for i in range(table.VectorLen(field) if field else 0))
    return [Table(table.Bytes, table.Indirect(place)) for place in places]


def _description(content: bytes) -> dict[str, Any] | None:
    """Our entry in the file's metadata. LiteRT's own schema module is slow to import."""
    model = Table(content, struct.unpack_from("<I", content)[0])
    for entry in _children(model, 6):  # Model.metadata
        if entry.String(entry.Pos + _field(entry, 0)) == METADATA_NAME.encode():
            index = struct.unpack_from("<I", content, entry.Pos + _field(entry, 1))[0]
            buffer = _children(model, 4)[index]  # Model.buffers
            return dict(json.loads(buffer.String(buffer.Pos + _field(buffer, 0))))
    return None


class Network:
    """A .tflite model that `copies` callers can run at once, each on `threads` threads.

    Attributes:
        content: the file's bytes.
        description: what `export` recorded: architecture, precision, parameters and framing.
        framing: how to fit pictures to the input.
        separates: whether it keeps objects apart. It then takes a relief after the picture.
        sharp: as its architecture's record has it.
    """

    def __init__(self, content: bytes, name: object, threads: int, copies: int = 1) -> None:
        self.content, self.threads = content, threads
        if content[4:8] != b"TFL3":
            raise LMNetError(f"{name}: not a TFLite model; give a file from lmnet_tf.export")
        try:
            interpreters = [
                Interpreter(model_content=content, num_threads=threads) for _ in range(copies)
            ]
            description = _description(content)
        except (ValueError, TypeError, IndexError, struct.error):
            raise LMNetError(f"{name}: damaged or cut short; copy or export it again") from None
        if description is not None and description.get("format_version", 0) > METADATA_VERSION:
            raise LMNetError(f"{name}: exported by a newer lmnet_tf; upgrade, or export it again")
        if description is None or description.get("framing") not in MODES:
            raise LMNetError(f"{name}: has no lmnet_tf metadata; give a file from lmnet_tf.export")
        self.description = description
        known = MODELS.get(description.get("architecture", ""))
        self.sharp = bool(known and known.sharp)
        self._inputs = interpreters[0].get_input_details()
        self._output = interpreters[0].get_output_details()[0]["index"]
        self.separates = len(self._inputs) > 1
        height, width = self._inputs[0]["shape"][1:3].tolist()
        self.framing = Framing((height, width), description["framing"])
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for interpreter in interpreters:
            interpreter.allocate_tensors()
            self._idle.put(interpreter)

    def __call__(self, *inputs: Pixels) -> NDArray[np.float32]:
        """The answer for one framed picture: (height, width, channels), the saliency first."""
        interpreter = self._idle.get()
        try:
            for values, place in zip(inputs, self._inputs, strict=True):
                zero = place["quantization"][1]
                interpreter.tensor(place["index"])()[0] = (
                    values + np.int16(zero) if zero else values
                )
            interpreter.invoke()
            output: NDArray[np.float32] = interpreter.get_tensor(self._output)[0]
            return output
        finally:
            self._idle.put(interpreter)
