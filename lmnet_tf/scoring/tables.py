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


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _markdown_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(str(value).splitlines()))


def results_markdown(records: Sequence[Record]) -> str:
    rows = [[_markdown_cell(record.get(key, "")) for key in COLUMNS] for record in records]
    return markdown(list(COLUMNS.values()), rows)


def results_csv(records: Sequence[Record]) -> str:
    def cell(value: Any) -> Any:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    text = io.StringIO()
    csv.writer(text).writerows(
        [COLUMNS, *([cell(record.get(key, "")) for key in COLUMNS] for record in records)]
    )
    return text.getvalue()
