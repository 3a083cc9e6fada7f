"""Reads and writes the JSON files of this folder."""

import json
from pathlib import Path
from typing import Any

from lmnet_tf.files import write_whole

FOLDER = Path(__file__).parent


def save(name: str, content: Any) -> None:
    write_whole(FOLDER / f"{name}.json", json.dumps(content) + "\n")
    print(f"wrote experiments/results/{name}.json", flush=True)


def load(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_text())
