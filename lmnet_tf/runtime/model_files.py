"""Finds the file behind a model's name: a bundled name, a run folder, or a path."""

from pathlib import Path

from lmnet_tf.errors import LMNetError
from lmnet_tf.zoo import BUNDLED, DEFAULT_MODEL, MODELS

BEST_CHECKPOINT = "best.keras"
HEAD_SUFFIX = ".safetensors"  # Of what `models.heads` writes.
RUNS = Path("runs")
SAMPLES = Path(__file__).parent.parent / "samples"
WEIGHTS = Path(__file__).parent.parent / "weights"


def as_argument(run: Path) -> str:
    """The text that names this folder, and not a bundled model."""
    return f"./{run}" if str(run) in BUNDLED else str(run)


def model_path(model: str | Path, bundled_suffix: str) -> Path:
    """A .keras or .tflite file, or a bundled head. A run folder stands for its best checkpoint."""
    name = model or DEFAULT_MODEL
    path = Path(name)
    if name in BUNDLED:  # No Path is.
        bundled = (
            WEIGHTS / f"{name}{HEAD_SUFFIX if MODELS[str(name)].head_only else bundled_suffix}"
        )
        if model and (path / BEST_CHECKPOINT).is_file():
            raise LMNetError(
                f"{name} is both a bundled model and a run folder here; give {as_argument(path)} "
                f"for the run, or {bundled}"
            )
        return bundled
    if (path / BEST_CHECKPOINT).is_file():
        return path / BEST_CHECKPOINT
    if path.is_dir():
        raise LMNetError(f"{path} has no {BEST_CHECKPOINT}; give a run that has finished an epoch")
    if not path.is_file():
        raise LMNetError(
            f"no model {str(name)!r}; give {', '.join(BUNDLED)}, a run folder, "
            "or a .keras or .tflite file"
        )
    return path


def keras_path(model: str | Path) -> Path:
    """The Keras file of a model that is to be trained or exported."""
    path = model_path(model, ".keras")
    if path.suffix not in (".keras", HEAD_SUFFIX):
        raise LMNetError(f"{path} cannot be trained or exported; give its run or its .keras file")
    return path


def newest_run() -> Path | None:
    """The run below runs/ that last saved a best checkpoint."""
    checkpoints = RUNS.glob(f"*/{BEST_CHECKPOINT}")
    newest = max(checkpoints, key=lambda path: path.stat().st_mtime_ns, default=None)
    return newest.parent if newest else None
