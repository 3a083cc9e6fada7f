"""What a run keeps on disk. Every file is replaced whole, so a kill at any moment is safe."""

import json
import zipfile
from pathlib import Path
from typing import Any

import cv2
import keras
import numpy as np
import tensorflow as tf
from filelock import FileLock, Timeout

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import replacing, write_whole
from lmnet_tf.models import networks
from lmnet_tf.runtime.model_files import BEST_CHECKPOINT
from lmnet_tf.runtime.pictures import Pixels
from lmnet_tf.training.learner import State
from lmnet_tf.training.recipe import Recipe

FORMAT_VERSION = 1
_LAST_CHECKPOINT = "last.keras"

Record = dict[str, Any]  # The scores of one validation, with its epoch, step and seconds.


def merit(record: Record) -> float:
    """What the best checkpoint is chosen by."""
    return float(record["max_f"] - record["mae"])


class RunFolder:
    """Claims `path` for one recipe on one version of the data.

    Attributes:
        history: a record of each validation.
        seconds: the time that the run has trained for, up to its last checkpoint.
    """

    def __init__(self, path: Path, recipe: Recipe, data_digest: str) -> None:
        self.path = path
        self.history: list[Record] = []
        self.seconds = 0.0
        identity = {"format_version": FORMAT_VERSION, "data": data_digest}
        if (path / "run.json").is_file():
            self._check(recipe, identity)
        elif any(p.name != "recipe.flags" and p.name[0] != "." for p in path.glob("*")):
            raise LMNetError(f"{path} holds other files; give a new folder as --run")
        path.mkdir(parents=True, exist_ok=True)
        try:
            self._lock = FileLock(path / ".lock", timeout=0).acquire()
        except Timeout:
            raise LMNetError(f"{path} is being trained right now; give another --run") from None
        write_whole(path / "recipe.flags", recipe.flagfile())
        write_whole(path / "run.json", json.dumps(identity))
        self._board = tf.summary.create_file_writer(str(path / "logs"))

    def _check(self, recipe: Recipe, identity: dict[str, Any]) -> None:
        stored = json.loads((self.path / "run.json").read_text())
        if stored["format_version"] > FORMAT_VERSION:
            raise LMNetError(f"{self.path} is from a newer lmnet_tf; upgrade to go on with it")
        lines = (self.path / "recipe.flags").read_text("utf-8").splitlines()
        if changed := [line for line in lines if line not in recipe.flagfile().splitlines()]:
            raise LMNetError(f"{self.path} was trained with {' '.join(changed)}; give a new --run")
        if stored["data"] != identity["data"]:
            raise LMNetError(f"the data has changed since {self.path} began; give a new --run")

    def resume(self) -> tuple[keras.Model, State] | None:
        """The last checkpoint, if any. A run keeps its network, whatever its name now builds."""
        path = self.path / "state.npz"
        if not path.is_file():
            return None
        try:
            with np.load(path, allow_pickle=False) as stored:
                state = dict(stored)
            self.history, self.seconds = json.loads(str(state.pop("progress")))
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            remedy = f"start a new --run with --init={self.path}"
            raise LMNetError(f"{path} is damaged; {remedy}") from None
        return networks.load(self.path / _LAST_CHECKPOINT), state

    def checkpoint(
        self, state: State, model: keras.Model, validation: tuple[Record, Pixels] | None
    ) -> None:
        """Saves the run. The state goes last, so that whatever a kill cuts short is done again."""
        networks.save(model, self.path / _LAST_CHECKPOINT)
        if validation:
            self._record(*validation)
        progress = np.array(json.dumps([self.history, self.seconds]))
        with replacing(self.path / "state.npz") as draft:
            np.savez(draft, allow_pickle=False, progress=progress, **state)

    def _record(self, record: Record, samples: Pixels) -> None:
        if all(merit(record) > merit(earlier) for earlier in self.history):
            write_whole(self.path / BEST_CHECKPOINT, (self.path / _LAST_CHECKPOINT).read_bytes())
        self.history.append({**record, "seconds": round(self.seconds)})
        write_whole(self.path / "history.json", json.dumps(self.history, indent=1))
        sheet = cv2.imencode(".jpg", samples[..., ::-1])[1].tobytes()
        write_whole(self.path / "samples" / f"step_{record['step']:07}.jpg", sheet)
        self.log(
            record["step"], {f"validation/{k}": record[k] for k in ("max_f", "mae", "s_measure")}
        )
        self._board.flush()

    def log(self, step: int, values: dict[str, float]) -> None:
        """Writes to TensorBoard."""
        with self._board.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(name, value)
