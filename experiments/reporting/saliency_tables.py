"""The tables of the README and docs/, from experiments/results/."""

from collections.abc import Sequence

from experiments import results
from experiments.reporting.picking_tables import picking_tables
from lmnet_tf.scoring.tables import COLUMNS, Record, markdown, results_markdown
from lmnet_tf.zoo import BUNDLED, MODELS

TITLES = {
    "msra-b": "MSRA-B",
    "ecssd": "ECSSD",
    "duts": "DUTS-TE",
    "pascal-s": "PASCAL-S",
    "hku-is": "HKU-IS",
    "dut-omron": "DUT-OMRON",
}

# What was timed, and the most that it should take, in calls of the peer on two threads.
_COMMANDS = {
    "help": ("`predict --help`", 1.2),
    "small": ("`predict`, one small picture", 1.2),
    "large": ("`predict --write=map`, one 12-megapixel JPEG", 2),
    "large_all": ("`predict`, the same to mask, cutout and overlay", None),
    "folder": ("`predict --write=map`, ECSSD's 1,000 pictures", 30),
    "export": ("`export --tflite`", 120),
    "train": ("`train` for one step, with its validation and checkpoint", 120),
}


def scores() -> list[Record]:
    return [results.load(path.stem) for path in sorted(results.FOLDER.glob("score_*.json"))]


def _comparison(
    datasets: Sequence[str],
    measured: Sequence[str],
    published: Sequence[str],
    metrics: Sequence[str] = ("max_f", "mae"),
) -> str:
    """The scores of our runs, then of others'. published.json has theirs in `metrics`' order."""
    ours = {(r["model"], r["dataset"]): [r[m] for m in metrics] for r in scores()}
    theirs = results.load("published")

    def cell(values: Sequence[float] | None, absent: str) -> str:
        return " / ".join(f"{value:.3f}".lstrip("0") for value in values) if values else absent

    rows = [
        [f"`{name}`", "measured", *(cell(ours.get((name, d)), "not measured") for d in datasets)]
        for name in measured
    ]
    rows += [
        [
            name,
            "a goal" if "target" in name else "published",
            *(cell(theirs[name].get(d), "") for d in datasets),
        ]
        for name in published
    ]
    corner = " / ".join(COLUMNS[m] for m in metrics)
    return markdown([corner, "figures are", *(TITLES[d] for d in datasets)], rows)


def _latency(speed: Record) -> str:
    def cell(threads: str, name: str) -> str:
        times = speed["milliseconds"][threads]
        return f"{times[name]:.1f} ms ({times['u2netp'] / times[name]:.1f}x)"

    rows = [
        [
            f"`{name}`",
            cell("1", name),
            cell("2", name),
            f"{speed[name]['megabytes']:.0f} MB",
            f"{speed[name]['file_mb']:.1f} MB",
            f"{speed[name]['parameters'] / 1e6:.2f} M",
            f"{speed[name]['multiply_adds'] / 1e9:.2f} G",
        ]
        for name in BUNDLED
    ]
    peer = [f"{speed['milliseconds'][threads]['u2netp']:.0f} ms" for threads in "12"]
    header = "measured", "1 thread", "2 threads", "memory", "file", "parameters", "multiply-adds"
    return markdown(header, [*rows, ["U2-Net-p, network alone", *peer, "", "", "", ""]])


def _commands(speed: Record) -> str:
    two, commands = speed["milliseconds"]["2"], speed["commands"]

    def row(what: str, key: str, figure: str, goal: str, met: bool) -> list[str]:
        cost = (
            f"{commands[key]['seconds']:.2f} s, {commands[key]['megabytes']:.0f} MB" if key else ""
        )
        return [what, cost, figure, goal + ("" if met else ", **missed**")]

    rows = []
    for key, (what, most) in _COMMANDS.items():
        calls = 1000 * commands[key]["seconds"] / two["u2netp"]
        rows.append(
            row(what, key, f"{calls:.1f} U", f"{most} U" if most else "", calls <= (most or calls))
        )
    share = commands["evaluate"]["seconds"] / commands["pysodmetrics"]["seconds"]
    rate = speed["video_frames"] / commands["video"]["seconds"]
    ratio = two["objects"] / two["network"]
    rows += [
        row(
            "`evaluate`, 1,000 saved maps",
            "evaluate",
            f"{share:.2f} of PySODMetrics' time",
            "a third",
            share <= 1 / 3,
        ),
        row(
            "`predict --write=overlay,objects`, 720p video",
            "video",
            f"{rate:.0f} frames/s",
            "30",
            rate >= 30,
        ),
        row(
            "in process, a 1080p array to `objects()`",
            "",
            f"{ratio:.2f}x the network",
            "1.5x",
            ratio <= 1.5,
        ),
    ]
    return markdown(["what", "whole process", "figure", "goal"], rows)


def _ablations() -> str:
    paper = results.load("published")["LMNet's Table III"]
    rows = []
    for name, one in results.load("ablations").items():
        ours = (
            f"{one['parameters'] / 1e6:.2f} M",
            f"{one['multiply_adds'] / 1e9:.2f} G",
            f"{one['milliseconds']:.1f} ms",
        )
        theirs = paper.get(name)
        costs = [f"{a} ({b})" for a, b in zip(ours, theirs, strict=True)] if theirs else ours
        rows.append([name, f"{one['max_f']:.4f}", f"{one['mae']:.4f}", *costs])
    header = "measured (published)", "maxF", "MAE", "parameters", "multiply-adds", "network"
    return markdown(header, rows)


def _shares(robot: Record) -> str:
    def cell(one: Record) -> str:
        return f"{one['share']:.1%} of {one['of']}"

    def pooled(some: Sequence[Record]) -> Record:
        count = sum(one["of"] for one in some)
        return {"share": sum(one["share"] * one["of"] for one in some) / count, "of": count}

    sets, rows = robot["shares"], []
    for name in sets["ecssd"]:
        some = [shares[name] for shares in sets.values()]
        rows.append([name, *map(cell, [*some, pooled(some)])])
    blank = [
        "flat, dark or noisy frames with an empty mask",
        *[""] * len(sets),
        cell(robot["blank"]),
    ]
    return markdown(["`lmnet-edge`", *(TITLES[name] for name in sets), "all"], [blank, *rows])


def tables() -> dict[str, str]:
    """Each table, by the name that marks its place."""
    speed, robot = results.load("speed"), results.load("robot")
    peers = "U2-Net-p (Qin et al., 2020)", "EDN-Lite (Wu et al., 2022)"
    sets, lacking = ("ecssd", "duts", "pascal-s"), ("hku-is", "dut-omron")
    return {
        "headline": _comparison(sets, ["lmnet-edge"], peers),
        "edge": _comparison(
            sets, ["lmnet-edge", "lmnet-edge-int8", "u2netp"], ["lmnet-edge's target", *peers]
        ),
        "lmnet": _comparison(
            ["msra-b", "ecssd", "pascal-s", *lacking],
            ["lmnet", "lmnet-paper"],
            ["LMNet (Huang et al.)"],
        ),
        "gma": _comparison(
            [*sets, *lacking], ["gma"], ["GMA (Ngo et al.)"], ("max_f", "s_measure", "mae")
        ),
        "models": markdown(
            ["`--architecture`", "encoder", "framing", "outputs", "`make`", "what it is"],
            [
                [f"`{m.name}`", m.encoder, m.framing, ", ".join(m.outputs), m.recipe, m.summary]
                for m in MODELS.values()
            ],
        ),
        "training": markdown(
            ["recipe", "rate", "of 0.3.0's", "`model.fit`"],
            [
                [name, f"{r['ours']:.1f}", f"{r['ours'] / r['0.3.0']:.0%}", f"{r['fit']:.1f}"]
                for name, r in results.load("training_speed").items()
            ],
        ),
        "grasps": markdown(
            ["median / 90th percentile", "point, mm", "normal, degrees", "width, mm"],
            [
                [kind, *(f"{median} / {high}" for median, high in errors.values())]
                for kind, errors in results.load("grasps").items()
            ],
        ),
        **picking_tables(),
        "metrics": results_markdown(scores()),
        "ablations": _ablations(),
        "latency": _latency(speed),
        "commands": _commands(speed),
        "shares": _shares(robot),
        "faults": markdown(
            ["fault", "maxF", "MAE"],
            [
                [name, f"{one['max_f']:.3f}", f"{one['mae']:.3f}"]
                for name, one in robot["faults"].items()
            ],
        ),
        "outlines": markdown(
            ["enlarging", "boundary IoU"],
            [[name, f"{overlap:.3f}"] for name, overlap in robot["outlines"].items()],
        ),
        "smoothing": markdown(
            ["`--smooth`", "pixels that flip in a frame", "frames of lag"],
            [
                [share, f"{one['flicker']:.2%}", f"{one['lag_frames']:.0f}"]
                for share, one in robot["smoothing"].items()
            ],
        ),
    }
