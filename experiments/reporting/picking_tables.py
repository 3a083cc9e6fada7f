"""The tables on picking and on steady targets, from experiments/results/."""

from experiments import results
from lmnet_tf.scoring.tables import Record, markdown

_APART = {"overlap_f": "overlap F", "boundary_f": "boundary F", "share_above_75": "above F .75"}
_FOUND = {"object_recall": "recall", "object_precision": "precision"}


def _cells(scores: Record, columns: dict[str, str]) -> list[str]:
    return [f"{scores[key]:.3f}" for key in columns]


def _apart(test: Record) -> str:
    rows = [
        [
            f"`{name}`, {way}",
            "measured",
            *_cells(scores, _APART),
            f"{scores['first_on_object']:.0%}",
        ]
        for name, ways in test.items()
        for way, scores in ways.items()
    ]
    rows += [
        [name, "published", *(f"{value:.3f}" for value in values), "", ""]
        for name, values in results.load("published")["OSD"].items()
    ]
    return markdown(["OSD", "figures are", *_APART.values(), "first point on an object"], rows)


def _steadiness() -> str:
    rows = []
    for name, measured in results.load("steadiness").items():
        for scenes in ("DAVIS", "picking"):
            one = measured[scenes]
            shares = f"{one['stream']:.1%} of {one['pairs']}", f"{one['single']:.1%}"
            rest = (
                [f"{measured['kept']:.1%}", ""]
                if scenes == "DAVIS"
                else ["", f"{measured['cost']:.1%}"]
            )
            rows.append([f"`{name}`, {scenes}", *shares, f"{one['lag']:.1f}", *rest])
    header = (
        "steady pairs",
        "frame by frame",
        "frames of lag",
        "id kept in motion",
        "of the network's time",
    )
    return markdown(["", *header], rows)


def picking_tables() -> dict[str, str]:
    picking, columns = results.load("picking"), _APART | _FOUND
    return {
        "apart": _apart(picking["test"]),
        "validation": markdown(
            ["`lmnet-pick`", *columns.values()],
            [
                [f"{name}, {way}", *_cells(scores, columns)]
                for name, ways in picking["others"].items()
                for way, scores in ways.items()
            ],
        ),
        "parts": markdown(
            ["", *columns.values()],
            [
                [name, *_cells(scores, columns)]
                for name, scores in results.load("own_parts")["scores"].items()
            ],
        ),
        "steadiness": _steadiness(),
        "grasps": markdown(
            ["median / 90th percentile", "point, mm", "normal, degrees", "width, mm"],
            [
                [kind, *(f"{median} / {high}" for median, high in errors.values())]
                for kind, errors in results.load("grasps").items()
            ],
        ),
    }
