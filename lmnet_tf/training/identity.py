"""Tells one run from another: by its recipe, its data and the model that it started from."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import write_whole
from lmnet_tf.runtime.model_files import RUNS
from lmnet_tf.training.recipe import Recipe

FORMAT_VERSION = 1


def damaged(path: Path) -> LMNetError:
    """The error for a file of a run folder."""
    return LMNetError(f"{path} is missing or damaged; start a new --run with --init={path.parent}")


def _stored(folder: Path) -> tuple[str, str | None]:
    """The digests of a run's data and start."""
    try:
        stored = json.loads((folder / "run.json").read_bytes())
        newer, data = stored["format_version"] > FORMAT_VERSION, stored["data"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise damaged(folder / "run.json") from None
    if newer:
        raise LMNetError(f"{folder} is from a newer lmnet_tf; upgrade to go on with it")
    return data, stored.get("init")


@dataclass(frozen=True)
class Identity:
    """`data` and `start` are digests. No `start` stands for any: a run does not need it again."""

    recipe: Recipe
    data: str
    start: str | None

    def _flags(self) -> bytes:
        return self.recipe.flagfile().encode("utf-8", "surrogateescape")

    def _mark(self) -> str:
        return hashlib.sha256(self._flags() + self.data.encode()).hexdigest()[:8]

    def _may_be(self, start: str | None) -> bool:
        return None in (start, self.start) or start == self.start

    def existing_folder(self) -> Path | None:
        """The default folder in which this run has begun, if it has."""
        patterns = f"*-{self._mark()}/run.json", f"*-{self._mark()}-*/run.json"
        begun = sorted(path.parent for pattern in patterns for path in RUNS.glob(pattern))
        fitting = [folder for folder in begun if self._may_be(_stored(folder)[1])]
        if len(fitting) > 1:
            names = " and ".join(map(str, fitting))
            raise LMNetError(f"{names} are both runs of this command; give one as --run")
        return fitting[0] if fitting else None

    def new_folder(self, model_name: str) -> Path:
        folder = RUNS / f"{model_name}-{self._mark()}"
        taken = self.start and (folder / "run.json").exists()
        return Path(f"{folder}-{self.start:.6}") if taken else folder

    def check(self, folder: Path) -> None:
        """Refuses a folder that holds another run."""
        data, start = _stored(folder)
        path = folder / "recipe.flags"
        text = path.read_text("utf-8", "surrogateescape") if path.is_file() else ""
        theirs, ours = text.splitlines(), self.recipe.flagfile().splitlines()
        if not text.endswith("\n"):
            raise damaged(path)
        if changed := [line for line in theirs if line not in ours]:
            raise LMNetError(f"{folder} was trained with {' '.join(changed)}; give a new --run")
        if added := [line for line in ours if line not in theirs]:
            raise LMNetError(f"{path} lacks {' '.join(added)}; give a new --run")
        if data != self.data:
            raise LMNetError(f"the data has changed since {folder} began; give a new --run")
        if not self._may_be(start):
            raise LMNetError(
                f"--init={self.recipe.init} has changed since {folder} began; give a new --run, "
                "or move that model away to go on with this one"
            )

    def record(self, folder: Path) -> None:
        stored = {"format_version": FORMAT_VERSION, "data": self.data, "init": self.start}
        write_whole(folder / "recipe.flags", self._flags())
        write_whole(folder / "run.json", json.dumps(stored))
