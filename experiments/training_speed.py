"""Times each recipe's training step, into experiments/results/training_speed.json.

python -m experiments.training_speed [--recipes=edge_duts,...]

Our step takes turns with that of 0.3.0, which is taken from git, and with Keras's `model.fit`.
Each runs in a process of its own, in the recipe's last phase, on noise. It needs an idle machine.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from absl import flags

from experiments import results
from lmnet_tf import cli

_HERE = Path(__file__).parent
_RELEASE = "08d3920"
_TURNS = 3

FLAGS = flags.FlagValues()
_RECIPES = sorted(
    path.stem for path in _HERE.glob("*.flags") if path.stem != "pick"
)  # 0.3.0 lacks it.
flags.DEFINE_list("recipes", ["fine-tuning", *_RECIPES], "What to time.", flag_values=FLAGS)


def _rates(recipe: str, release: Path) -> dict[str, float]:
    """Median images a second."""
    given = (
        ["--datasets=duts"] if recipe == "fine-tuning" else [f"--flagfile={_HERE / recipe}.flags"]
    )
    start = "lmnet" if recipe.startswith("lmnet") else "lmnet-edge"
    rates: dict[str, list[float]] = {"ours": [], "0.3.0": [], "fit": []}
    with ExitStack() as stack:
        workers = {
            way: stack.enter_context(
                subprocess.Popen(
                    [sys.executable, _HERE / "training_step.py", way, *given, f"--init={start}"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    bufsize=1,
                    env={
                        **os.environ,
                        "PYTHONPATH": str(release if way == "0.3.0" else _HERE.parent),
                    },
                )
            )
            for way in rates
        }

        def turn(way: str) -> float:
            worker = workers[way]
            assert worker.stdin and worker.stdout
            worker.stdin.write("\n")
            return float(worker.stdout.readline())

        for worker in workers.values():
            assert worker.stdout
            worker.stdout.readline()  # It is warm.
        for way in ("fit", *["ours", "0.3.0"] * _TURNS):
            rates[way].append(turn(way))
    return {way: round(median(some), 2) for way, some in rates.items()}


def _training_speed(_: list[str]) -> None:
    measured = results.load("training_speed")
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.check_output(
            ["git", "archive", _RELEASE, "lmnet_tf"], cwd=_HERE.parent
        )
        subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
        for recipe in FLAGS.recipes:
            measured[recipe] = _rates(recipe, Path(release))
            print(recipe, measured[recipe], flush=True)
    results.save("training_speed", measured)


if __name__ == "__main__":
    cli.run(_training_speed, FLAGS, __doc__)
