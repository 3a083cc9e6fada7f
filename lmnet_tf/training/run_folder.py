"""What a run keeps on disk. Every file is replaced whole, so a kill at any moment is safe."""

import json
import zipfile
from functools import cached_property
from pathlib import Path

import cv2
import keras
import numpy as np
import tensorflow as tf
from filelock import FileLock, Timeout

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import remove_drafts, replacing, write_whole
from lmnet_tf.models import networks
from lmnet_tf.runtime.framing import Pixels
from lmnet_tf.runtime.model_files import BEST_CHECKPOINT
from lmnet_tf.training.identity import Identity, damaged
from lmnet_tf.training.learner import State

_LAST_CHECKPOINT = "last.keras"

Record = dict[str, float]  # The scores of one validation, with its epoch, step and seconds.


def merit(record: Record) -> float:
    """What the best checkpoint is chosen by."""
    return record.get("overlap_f", record["max_f"] - record["mae"])


def has_begun(path: Path, identity: Identity) -> bool:
    """Whether `path` holds this run. A folder with anything else in it is refused."""
    if (path / "run.json").is_file() or (path / "state.npz").is_file():
        identity.check(path)
        return True
    if any(p.name != "recipe.flags" and p.name[0] != "." for p in path.glob("*")):
        raise LMNetError(f"{path} holds other files; give a new folder as --run")
    return False


class RunFolder:
    """Claims `path` for one run of `steps` steps, and reads its last checkpoint.

    Attributes:
        model, state: that checkpoint, if any. A run keeps the network that it began with.
        history: a record of each validation.
        seconds: the time that the run has trained for, up to its last checkpoint.
    """

    def __init__(self, path: Path, identity: Identity, steps: int) -> None:
        self.path, self._identity = path, identity
        self.model: keras.Model | None = None
        self.state: State = {}
        self.history: list[Record] = []
        self.seconds = 0.0
        has_begun(path, identity)
        path.mkdir(parents=True, exist_ok=True)
        try:
            self._lock = FileLock(path / ".lock", timeout=0).acquire()
        except Timeout:
            raise LMNetError(f"{path} is being trained right now; give another --run") from None
        remove_drafts(path)
        remove_drafts(path / "samples")
        models = [p for p in (path / _LAST_CHECKPOINT, path / BEST_CHECKPOINT) if p.is_file()]
        if models or (path / "state.npz").is_file():
            self._read_progress(steps)
        if models:
            self.model = networks.load(models[0])
        elif self.state.get("step"):
            raise LMNetError(f"{path} has lost its {_LAST_CHECKPOINT}; give a new --run")
        else:
            self.state = {}

    def _read_progress(self, steps: int) -> None:
        path = self.path / "state.npz"
        try:
            if path.is_file():
                with np.load(path, allow_pickle=False) as stored:
                    self.state = dict(stored)
                self.history, self.seconds = json.loads(str(self.state.pop("progress")))
                return
            self.history = json.loads((self.path / "history.json").read_bytes())
        except (ValueError, KeyError, EOFError, FileNotFoundError, zipfile.BadZipFile):
            raise damaged(path) from None
        if self.history[-1]["step"] != steps:  # Only a finished run can do without its state.
            raise damaged(path)
        self.state = {"step": np.array(steps)}

    def begin(self, state: State) -> None:
        """The state comes before any model, so a model without one means that it was lost."""
        self._identity.record(self.path)
        self._write_state(state)

    def checkpoint(
        self, state: State, model: keras.Model, validation: tuple[Record, Pixels] | None
    ) -> None:
        """Saves the run. The state goes last, so that whatever a kill cuts short is done again."""
        networks.save(model, self.path / _LAST_CHECKPOINT)
        if validation:
            self._record(*validation)
        self._write_state(state)

    def _write_state(self, state: State) -> None:
        progress = np.array(json.dumps([self.history, self.seconds]))
        with replacing(self.path / "state.npz") as draft:
            np.savez(draft, allow_pickle=False, progress=progress, **state)

    def _record(self, record: Record, samples: Pixels) -> None:
        best = self.path / BEST_CHECKPOINT
        if not best.exists() or all(merit(record) > merit(earlier) for earlier in self.history):
            write_whole(best, (self.path / _LAST_CHECKPOINT).read_bytes())
        self.history.append({**record, "seconds": round(self.seconds)})
        write_whole(self.path / "history.json", json.dumps(self.history, indent=1))
        sheet = cv2.imencode(".jpg", samples[..., ::-1])[1].tobytes()
        write_whole(self.path / "samples" / f"step_{record['step']:07}.jpg", sheet)
        logged = record.keys() & {"max_f", "mae", "s_measure", "overlap_f"}
        scores = {f"validation/{name}": record[name] for name in logged}
        self.log(int(record["step"]), scores)

    @cached_property
    def _board(self) -> tf.summary.SummaryWriter:
        return tf.summary.create_file_writer(str(self.path / "logs"))

    def log(self, step: int, values: dict[str, float]) -> None:
        """Writes to TensorBoard."""
        try:
            with self._board.as_default(step):
                for name, value in values.items():
                    tf.summary.scalar(name, value)
            self._board.flush()
        except tf.errors.OpError as error:
            raise OSError(f"cannot write to {self.path / 'logs'}; is the disk full?") from error
