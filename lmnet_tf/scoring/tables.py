"""Tables of results, as Markdown and CSV. Names from users stay plain text in both."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

Record = dict[str, Any]

COLUMNS = {
    "dataset": "set",
    "model": "model",
    "images": "images",
    "max_f": "maxF",
    "max_f_per_image": "maxF per image",
    "adaptive_f": "adaptive F",
    "weighted_f": "weighted F",
    "s_measure": "S",
    "e_measure": "E",
    "mae": "MAE",
    "empty_scenes": "empty scenes",
    "left_empty": "left empty",
}
_LABEL_COLUMNS = {
    "overlap_f": "overlap F",
    "boundary_f": "boundary F",
    "share_above_75": "above F .75",
    "object_recall": "object recall",
    "object_precision": "object precision",
}


def _columns(records: Sequence[Record]) -> dict[str, str]:
    return COLUMNS | _LABEL_COLUMNS if any("overlap_f" in one for one in records) else COLUMNS


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _markdown_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(str(value).splitlines()))


def results_markdown(records: Sequence[Record]) -> str:
    columns = _columns(records)
    rows = [[_markdown_cell(record.get(key, "")) for key in columns] for record in records]
    return markdown(list(columns.values()), rows)


def results_csv(records: Sequence[Record]) -> str:
    def cell(value: Any) -> Any:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    text, columns = io.StringIO(), _columns(records)
    csv.writer(text).writerows(
        [columns, *([cell(record.get(key, "")) for key in columns] for record in records)]
    )
    return text.getvalue()
