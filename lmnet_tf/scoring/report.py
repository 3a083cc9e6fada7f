"""Writes a report: tables, curves, and sheets of pictures."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lmnet_tf.files import printable, replacing, write_whole
from lmnet_tf.media.pictures import as_frame
from lmnet_tf.runtime.framing import Framing
from lmnet_tf.scoring.evaluation import Evaluation
from lmnet_tf.scoring.tables import Record, results_csv, results_markdown

_PER_GROUP = 6
_TILE = Framing((192, 192), "pad")


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=90)


def curves(records: Sequence[Record]) -> Figure:
    """Precision against recall, and F against the threshold, with a column for each set."""
    datasets = list(dict.fromkeys(record["dataset"] for record in records))
    models = list(dict.fromkeys(record["model"] for record in records))
    figure = Figure((4 * len(datasets), 7), layout="constrained")
    for dataset, (above, below) in zip(
        datasets, figure.subplots(2, len(datasets), squeeze=False).T, strict=True
    ):
        shown = [record for record in records if record["dataset"] == dataset]
        for record in shown:
            curve, colour = record["curves"], f"C{models.index(record['model'])}"
            above.plot(curve["recall"], curve["precision"], colour)
            below.plot(curve["f"], colour)
        above.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
        below.set(xlabel="threshold", ylabel="F-measure", xlim=(0, 255), ylim=(0, 1))
        above.set_title(printable(dataset), parse_math=False)
        for text in above.legend(
            above.lines, [printable(record["model"]) for record in shown]
        ).get_texts():
            text.set_parse_math(False)
        above.grid(alpha=0.3)
        below.grid(alpha=0.3)
    return figure


def sheet(evaluation: Evaluation) -> Figure:
    """The best, middle and worst pictures by MAE, each beside its mask and its map."""
    order = np.argsort(evaluation.errors)
    count = min(_PER_GROUP, len(order))
    middle = (len(order) - count) // 2
    groups = {
        "best": order[:count],
        "middle": order[middle : middle + count],
        "worst": order[::-1][:count],
    }
    figure = Figure((16, 2.1 * count + 0.4), layout="constrained")
    figure.suptitle(
        printable(f"{evaluation.method.name} on {evaluation.dataset}: picture, mask, map"),
        parse_math=False,
    )
    for (group, indices), column in zip(
        groups.items(), figure.subplots(count, 3, squeeze=False).T, strict=True
    ):
        for index, axes in zip(indices, column, strict=True):
            pair = evaluation.pairs[index]
            greys = pair.read_mask(), evaluation.method.map_of(pair)
            tiles = [as_frame(part).framed(_TILE) for part in (pair.image, *greys)]
            axes.imshow(np.hstack(tiles))
            title = f"{group}: {pair.name}, MAE {evaluation.errors[index]:.3f}"
            axes.set_title(printable(title), fontsize=9, parse_math=False)
            axes.set_axis_off()
    return figure


def write_report(evaluations: Sequence[Evaluation], folder: Path) -> None:
    records = [evaluation.record() for evaluation in evaluations]
    write_whole(folder / "table.md", results_markdown(records))
    write_whole(folder / "table.csv", results_csv(records))
    save(curves(records), folder / "curves.png")
    for number, evaluation in enumerate(evaluations, start=1):
        name = re.sub(
            r"\W+", "-", f"{Path(evaluation.dataset).name} {Path(evaluation.method.name).name}"
        )
        save(sheet(evaluation), folder / f"sheet-{number}-{name[:50]}.jpg")
