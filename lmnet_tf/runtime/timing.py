"""Measures a model's latency, memory and arithmetic."""

import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.loop import inputs_of
from lmnet_tf.runtime.network import Network

_WARM_UP = 3


def milliseconds(work: Callable[[], object], runs: int) -> list[float]:
    """The time of each of `runs` calls, after a few that warm up."""
    times = []
    for _ in range(_WARM_UP + runs):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return times[_WARM_UP:]


def multiply_adds(content: bytes) -> int:
    """Of the convolutions and matrix products in a .tflite file."""
    model, kinds, total = schema.Model.GetRootAs(content), schema.BuiltinOperator, 0
    graph = model.Subgraphs(0)
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        kind = model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()
        weighted = kind in (kinds.CONV_2D, kinds.DEPTHWISE_CONV_2D, kinds.FULLY_CONNECTED)
        if weighted or kind == kinds.BATCH_MATMUL:
            kernel, output = (
                graph.Tensors(index).ShapeAsNumpy().tolist()
                for index in (operator.Inputs(1), operator.Outputs(0))
            )
            total += math.prod(kernel if weighted else kernel[-2:]) * math.prod(output[:-1])
    return total


def _peak_megabytes() -> float:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 1e6
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, getrusage would also count the peak of the process that started this one.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024e-6


def benchmark(network: Network, picture: Frame, runs: int) -> dict[str, Any]:
    """Times each stage: to the full-size map or, for lmnet-pick, to objects and grasps."""
    framing, marks = network.framing, []
    for _ in range(_WARM_UP + runs):
        start = time.perf_counter()
        copy = Frame(picture.rgb).with_depth(
            picture.depth.values if picture.depth else None, picture.camera
        )
        inputs = inputs_of(copy, framing, network.separates)
        after_framing = time.perf_counter()
        output = network(*inputs)
        after_network = time.perf_counter()
        found = Detection(copy, framing.crop(output, copy.size), sharp=network.sharp)
        found.objects() if network.separates else found.saliency
        marks.append((start, after_framing, after_network, time.perf_counter()))
    stages = 1000 * np.diff(marks[_WARM_UP:]).T
    names = "framing", "network", "objects" if network.separates else "upscaling", "total"
    times = zip(names, (*stages, stages.sum(axis=0)), strict=True)
    return {
        **network.description,
        "input_size": framing.size,
        "picture_size": picture.size,
        "milliseconds": {
            name: {"median": float(np.median(ms)), "p99": float(np.percentile(ms, 99))}
            for name, ms in times
        },
        "peak_memory_mb": _peak_megabytes(),
        "file_mb": len(network.content) / 1e6,
        "multiply_adds": multiply_adds(network.content),
    }
