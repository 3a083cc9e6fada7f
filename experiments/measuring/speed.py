"""Times each feature as users call it, beside the peer, into experiments/results/speed.json.

python -m experiments.measuring.speed --data_dir=DIR --peer=u2netp.onnx

It needs Linux, ECSSD, DUTS-TR and an idle machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import cpuinfo
import cv2
import numpy as np
import py_sod_metrics
from absl import flags
from PIL import Image

from experiments import results
from experiments.measuring.peer import U2NetP
from experiments.measuring.turns import in_turns
from lmnet_tf import Detector, cli
from lmnet_tf.data import augment
from lmnet_tf.data.catalog import load_pairs
from lmnet_tf.data.pairs import Pair
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.media.recording import Recording
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.runtime.framing import Pixels, resize
from lmnet_tf.zoo import BUNDLED

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)
flags.DEFINE_string("peer", "", "rembg's u2netp.onnx.", flag_values=FLAGS)

_VIDEO_FRAMES = 300

# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024e-6)
"""


def _process(runs: int, command: str, *arguments: object) -> dict[str, float]:
    """The median seconds and megabytes of a whole command."""
    line = [
        sys.executable,
        "-c",
        _MEASURE,
        sys.executable,
        "-m",
        f"lmnet_tf.{command}",
        *map(str, arguments),
    ]
    seconds, megabytes = zip(
        *(map(float, subprocess.check_output(line).split()) for _ in range(runs)), strict=True
    )
    return {"seconds": median(seconds), "megabytes": median(megabytes)}


def _in_process(rgb: Pixels, threads: int) -> dict[str, float]:
    crowd = sample_bin()

    def to_result(detector: Detector) -> object:
        if detector.network.separates:
            return detector(
                crowd.rgb, crowd.depth.values if crowd.depth else None, crowd.camera
            ).objects()
        return detector(rgb).saliency

    peer, edge, full_hd = (
        U2NetP(FLAGS.peer, threads),
        Detector(threads=threads),
        resize(rgb, (1080, 1920)),
    )
    return in_turns(
        {
            "u2netp": (partial(peer.network, peer.prepare(rgb)), 3),
            **{name: (partial(to_result, Detector(name, threads)), 25) for name in BUNDLED},
            "network": (partial(edge.network, edge.network.framing.frame(rgb)), 50),
            "objects": (lambda: edge(full_hd).objects(), 50),
        }
    )


def _pysodmetrics_seconds(maps: Path, pairs: list[Pair]) -> float:
    start = time.perf_counter()
    names = "Fmeasure", "WeightedFmeasure", "Smeasure", "Emeasure", "MAE"
    metrics = [getattr(py_sod_metrics, name)() for name in names]
    for pair in pairs:
        levels, mask = (cv2.imread(str(path), 0) for path in (maps / pair.mask.name, pair.mask))
        for metric in metrics:
            metric.step(levels, mask)
    return time.perf_counter() - start


def _commands(pairs: list[Pair], scratch: Path) -> dict[str, dict[str, float]]:
    rgb, out = read_picture(pairs[0].image).rgb, f"--out={scratch}"
    large = augment.noise(resize(rgb, (3000, 4000)), 4, np.random.default_rng(0))
    Image.fromarray(large).save(scratch / "large.jpg", quality=92)
    with closing(Recording(scratch / "720p.mp4")) as recording:
        for index in range(_VIDEO_FRAMES):
            scene = resize(read_picture(pairs[index // 30].image).rgb, (720, 1280))
            recording.write(np.roll(scene, 3 * (index % 30), axis=1), index / 30)
    images, masks = pairs[0].image.parent, pairs[0].mask.parent
    recipe = (
        f"--flagfile={Path(__file__).parent / 'edge_duts.flags'}",
        "--sizes=288",
        "--frozen_stages=4",
    )
    train = (
        "train",
        *recipe,
        "--epochs=0.001",
        "--holdout=0.0008",
        f"--data_dir={FLAGS.data_dir}",
        f"--cache_dir={FLAGS.cache_dir}",
    )
    _process(1, *train, f"--run={scratch / 'prepares'}")
    times = {
        "help": _process(7, "predict", "--help"),
        "small": _process(7, "predict", pairs[0].image, out),
        "large": _process(5, "predict", scratch / "large.jpg", out, "--write=map"),
        "large_all": _process(1, "predict", scratch / "large.jpg", out),
        "folder": _process(1, "predict", images, out, "--write=map"),
        "video": _process(1, "predict", scratch / "720p.mp4", out, "--write=overlay,objects"),
        "evaluate": _process(1, "evaluate", f"--maps={scratch / 'map'}", f"--masks={masks}"),
        "export": _process(1, "export", "--model=lmnet-edge", f"--out={scratch / 'm.tflite'}"),
        "train": _process(1, *train, f"--run={scratch / 'run'}"),
    }
    return times | {"pysodmetrics": {"seconds": _pysodmetrics_seconds(scratch / "map", pairs)}}


def _speed(_: list[str]) -> None:
    pairs = load_pairs("ecssd", "test", cli.store(FLAGS))
    rgb = resize(read_picture(pairs[0].image).rgb, (480, 640))
    speed: dict[str, Any] = {
        "processor": f"{cpuinfo.get_cpu_info()['brand_raw']}, {os.cpu_count()} cores",
        "video_frames": _VIDEO_FRAMES,
        "milliseconds": {threads: _in_process(rgb, threads) for threads in (1, 2)},
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name in BUNDLED:
            memory = _process(
                1,
                "benchmark",
                f"--model={name}",
                "--threads=2",
                "--runs=20",
                f"--json={scratch}/b.json",
            )
            speed[name] = json.loads(Path(scratch, "b.json").read_text()) | memory
        speed["commands"] = _commands(pairs, Path(scratch))
    results.save("speed", speed)


if __name__ == "__main__":
    cli.run(_speed, FLAGS, __doc__)
