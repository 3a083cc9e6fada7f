"""Times each feature as users call it, beside the peer, into experiments/results/speed.json.

python -m experiments.measuring.speed --data_dir=DIR --peer=u2netp.onnx

It needs Linux, ECSSD, DUTS-TR and an idle machine.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import repeat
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
from experiments.measuring.runs import RECIPES
from experiments.measuring.turns import in_turns
from lmnet_tf import Detector, Frame, cli
from lmnet_tf.data import augment
from lmnet_tf.data.catalog import load_pairs
from lmnet_tf.data.pairs import Pair
from lmnet_tf.media.label_files import read_coco
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.media.recording import Recording
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import Pixels, resize
from lmnet_tf.runtime.loop import inputs_of
from lmnet_tf.zoo import BUNDLED, MODELS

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


def _ways(detector: Detector, rgb: Pixels) -> dict[str, Callable[[], object]]:
    """What is timed of a model. lmnet-pick gets a crowded bin, with depth and camera."""
    network = detector.network
    small, large = (
        sample_bin(size) if network.separates else Frame(resize(rgb, size))
        for size in ((480, 640), (1080, 1920))
    )

    def seen(scene: Frame) -> Detection:
        return detector(scene.rgb, scene.depth.values if scene.depth else None, scene.camera)

    stream = detector.stream(repeat(small))
    return {
        "": lambda: seen(small).objects() if network.separates else seen(small).saliency,
        " network": partial(network, *inputs_of(small, network.framing, network.separates)),
        " objects": lambda: seen(small).objects(),
        " stream": lambda: next(stream).objects(),
        " 1080p": lambda: seen(large).objects(),
    }


def _in_process(rgb: Pixels, threads: int) -> dict[str, float]:
    peer = U2NetP(FLAGS.peer, threads)
    works = {
        name + way: (work, 5 if MODELS[name].head_only else 25)
        for name in BUNDLED
        for way, work in _ways(Detector(name, threads), rgb).items()
        if threads == 1 or not way
    }
    return in_turns({"u2netp": (partial(peer.network, peer.prepare(rgb)), 3), **works})


def _labels_seconds(path: Path) -> float:
    circle = 30 * np.exp(1j * np.linspace(0, 6, 24))
    centres = np.random.default_rng(0).uniform(40, 440, (100_000, 2)).view(complex)
    objects = [
        {"image_id": number // 20, "segmentation": [outline]}
        for number, outline in enumerate((centres + circle).view(float).round(2).tolist())
    ]
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(len(objects) // 20)]
    path.write_text(json.dumps({"images": images, "annotations": objects}))
    start = time.perf_counter()
    read_coco(path)
    return time.perf_counter() - start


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
    for name, size in (("large", (3000, 4000)), ("huge", (9487, 12649))):
        noisy = augment.noise(resize(rgb, size), 4, np.random.default_rng(0))
        Image.fromarray(noisy).save(scratch / f"{name}.jpg", quality=92)
    with closing(Recording(scratch / "720p.mp4")) as recording:
        for index in range(_VIDEO_FRAMES):
            scene = resize(read_picture(pairs[index // 30].image).rgb, (720, 1280))
            recording.write(np.roll(scene, 3 * (index % 30), axis=1), index / 30)
    images, masks = pairs[0].image.parent, pairs[0].mask.parent
    for copy in range(10):
        shutil.copytree(images, scratch / "many" / str(copy))
    recipe = (
        f"--flagfile={RECIPES / 'edge_duts.flags'}",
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
        "large_all": _process(5, "predict", scratch / "large.jpg", out),
        "huge_all": _process(1, "predict", scratch / "huge.jpg", out),
        "folders": _process(1, "predict", scratch / "many", f"{out}/of_many", "--write=map"),
        "folder": _process(1, "predict", images, out, "--write=map"),
        "video": _process(1, "predict", scratch / "720p.mp4", out, "--write=overlay,objects"),
        "evaluate": _process(1, "evaluate", f"--maps={scratch / 'map'}", f"--masks={masks}"),
        "export": _process(1, "export", "--model=lmnet-edge", f"--out={scratch / 'm.tflite'}"),
        "train": _process(1, *train, f"--run={scratch / 'run'}"),
    }
    return times | {
        "pysodmetrics": {"seconds": _pysodmetrics_seconds(scratch / "map", pairs)},
        "labels": {"seconds": _labels_seconds(scratch / "coco.json")},
    }


def _speed(_: list[str]) -> None:
    pairs = load_pairs("ecssd", "test", cli.store(FLAGS))
    rgb = read_picture(pairs[0].image).rgb
    speed: dict[str, Any] = {
        "processor": f"{cpuinfo.get_cpu_info()['brand_raw']}, {os.cpu_count()} cores",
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
