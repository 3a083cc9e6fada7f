"""The tables on time and memory."""

from experiments import results
from lmnet_tf.scoring.tables import Record, markdown
from lmnet_tf.zoo import BUNDLED

_COMMANDS = {
    "help": "`predict --help`",
    "small": "`predict`, one small picture",
    "large": "`predict --write=map`, one 12-megapixel JPEG",
    "large_all": "`predict`, the same to mask, cutout and overlay",
    "huge_all": "the same with 120 megapixels",
    "folder": "`predict --write=map`, ECSSD's 1,000 pictures",
    "folders": "the same with 10,000",
    "video": "`predict --write=overlay,objects`, 300 frames of 720p video",
    "evaluate": "`evaluate`, 1,000 saved maps",
    "pysodmetrics": "PySODMetrics on the same, for comparison",
    "labels": "reading a COCO file of 100,000 objects",
    "export": "`export --tflite`",
    "train": "`train` for one step, with its validation and checkpoint",
}


def timed(speed: Record, threads: str, name: str) -> str:
    times = speed["milliseconds"][threads]
    return f"{times[name]:.1f} ms ({times['u2netp'] / times[name]:.1f}x)"


def _latency(speed: Record) -> str:
    rows = [
        [
            f"`{name}`",
            timed(speed, "1", name),
            timed(speed, "2", name),
            f"{speed[name]['megabytes']:.0f} MB",
            f"{speed[name]['file_mb']:.1f} MB",
            f"{speed[name]['parameters'] / 1e6:.2f} M",
            f"{speed[name]['multiply_adds'] / 1e9:.2f} G",
        ]
        for name in BUNDLED
    ]
    peer = [f"{speed['milliseconds'][threads]['u2netp']:.0f} ms" for threads in "12"]
    header = "", "1 thread", "2 threads", "memory", "file", "parameters", "multiply-adds"
    return markdown(header, [*rows, ["U2-Net-p, network alone", *peer, "", "", "", ""]])


def _frames(times: Record) -> str:
    ways = {
        "network": "the network alone",
        "objects": "a call",
        "stream": "`stream`",
        "1080p": "a call at 1080p",
    }
    rows = [[f"`{name}`", *(f"{times[f'{name} {way}']:.1f}" for way in ways)] for name in BUNDLED]
    return markdown(["ms", *ways.values()], rows)


def speed_tables() -> dict[str, str]:
    speed = results.load("speed")
    commands = [(what, speed["commands"][key]) for key, what in _COMMANDS.items()]
    return {
        "latency": _latency(speed),
        "frames": _frames(speed["milliseconds"]["1"]),
        "commands": markdown(
            ["", "seconds", "MB"],
            [
                [
                    what,
                    f"{one['seconds']:.2f}",
                    f"{one['megabytes']:.0f}" if "megabytes" in one else "",
                ]
                for what, one in commands
            ],
        ),
        "training": markdown(
            ["images a second", "ours", "`model.fit`"],
            [
                [name, f"{rates['ours']:.1f}", f"{rates['fit']:.1f}"]
                for name, rates in results.load("training_speed").items()
            ],
        ),
    }
