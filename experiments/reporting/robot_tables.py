"""The tables on how saliency models behave on a robot."""

from collections.abc import Sequence

from experiments import results
from experiments.reporting.accuracy_tables import TITLES, scored
from lmnet_tf.scoring.tables import Record, markdown

_MODELS = "lmnet-nano", "lmnet-edge", "lmnet-large"


def _shares(robot: Record) -> str:
    def cell(one: Record) -> str:
        return f"{one['share']:.1%} of {one['of']}"

    def pooled(some: Sequence[Record]) -> Record:
        count = sum(one["of"] for one in some)
        return {"share": sum(one["share"] * one["of"] for one in some) / count, "of": count}

    sets = robot["shares"]
    titles = [TITLES[name] for name in sets] + ["all"] * (len(sets) > 1)
    rows = [
        [
            "flat, dark or noisy frames with an empty mask",
            *[""] * (len(titles) - 1),
            cell(robot["blank"]),
        ]
    ]
    for name in sets["ecssd"]:
        some = [shares[name] for shares in sets.values()]
        rows.append([name, *map(cell, [*some, pooled(some)][: len(titles)])])
    return markdown(["", *titles], rows)


def _faults(faults: Record) -> str:
    rows = [[name, scored([one["max_f"], one["mae"]])] for name, one in faults.items()]
    return markdown(["fault", "maxF / MAE"], rows)


def robot_tables() -> dict[str, str]:
    robots = {name: results.load(f"robot_{name}") for name in _MODELS}
    outlines = [
        [f"`{name}`", *(f"{overlap:.3f}" for overlap in robot["outlines"].values())]
        for name, robot in robots.items()
    ]
    own_camera = results.load("own_camera")["scores"]
    return {
        **{f"shares_{name}": _shares(robot) for name, robot in robots.items()},
        **{f"faults_{name}": _faults(r["faults"]) for name, r in robots.items() if "faults" in r},
        "outlines": markdown(
            ["boundary IoU", *robots["lmnet-edge"]["outlines"]],
            [
                *outlines,
                ["U2-Net-p, enlarged as by rembg", f"{results.load('outlines_u2netp'):.3f}", ""],
            ],
        ),
        "smoothing": markdown(
            ["`--smooth`", "pixels that flip in a frame", "frames of lag"],
            [
                [share, f"{one['flicker']:.2%}", f"{one['lag_frames']:.0f}"]
                for share, one in robots["lmnet-edge"]["smoothing"].items()
            ],
        ),
        "taught": markdown(
            ["", "maxF / MAE"],
            [[name, scored([one["max_f"], one["mae"]])] for name, one in own_camera.items()],
        ),
    }
