"""Adds two entries to a .tflite file: our own, and one for MediaPipe's ImageSegmenter."""

import json
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from lmnet_tf.runtime.network import METADATA_NAME, METADATA_VERSION

_FEATURE, _IMAGE = 1, 2  # Of the union ContentProperties.
_RGB = _NORMALIZATION = 1


def _mediapipe_entry(name: str) -> bytes:
    """A ModelMetadata buffer. The numbers are the fields' places in metadata_schema.fbs."""
    builder = flatbuffers.Builder()

    def table(children: dict[int, int], codes: dict[int, int] | None = None) -> int:
        builder.StartObject(max([*children, *(codes or ())], default=-1) + 1)
        for number, child in children.items():
            builder.PrependUOffsetTRelativeSlot(number, child, 0)
        for number, code in (codes or {}).items():
            builder.PrependUint8Slot(number, code, 0)
        return int(builder.EndObject())

    def list_of(child: int) -> int:
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(child)
        return int(builder.EndVector())

    def floats(value: float) -> int:
        return int(builder.CreateNumpyVector(np.array([value], np.float32)))

    text = builder.CreateString
    # A mean of 0 and a deviation of 1: the graph normalises for itself.
    unchanged = table({1: table({0: floats(0), 1: floats(1)})}, {0: _NORMALIZATION})
    picture = table({1: table({}, {0: _RGB})}, {0: _IMAGE})
    source = table({0: text("image"), 3: picture, 4: list_of(unchanged)})
    result = table({0: text("saliency"), 3: table({1: table({})}, {0: _FEATURE})})
    graph = table({2: list_of(source), 3: list_of(result)})
    builder.Finish(table({0: text(name), 3: list_of(graph), 7: text("1.0.0")}), b"M001")
    return bytes(builder.Output())


class _AligningBuilder(flatbuffers.Builder):
    """Starts each buffer at a multiple of 16 bytes, as the schema asks and its Python forgets."""

    def CreateNumpyVector(self, values: NDArray[np.generic]) -> int:
        if values.dtype == np.uint8:
            self.Prep(16, values.nbytes)
        return int(super().CreateNumpyVector(values))


def describe(content: bytes, description: dict[str, Any]) -> bytes:
    """`content`, with `description` in it and, if MediaPipe can feed it, that one's metadata."""
    model = schema.ModelT.InitFromPackedBuf(content)
    plain = len(model.subgraphs[0].inputs) == 1
    version = 1 if plain else METADATA_VERSION
    entries = {METADATA_NAME: json.dumps({"format_version": version, **description}).encode()}
    if plain:
        entries["TFLITE_METADATA"] = _mediapipe_entry(description["architecture"])
    model.metadata = [entry for entry in model.metadata or [] if entry.name.decode() not in entries]
    for name, data in entries.items():
        model.metadata.append(schema.MetadataT(name=name, buffer=len(model.buffers)))
        model.buffers.append(schema.BufferT(data=np.frombuffer(data, np.uint8)))
    builder = _AligningBuilder(len(content) + 4096)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
