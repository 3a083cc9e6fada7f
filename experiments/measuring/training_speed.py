"""Times some recipes' training steps, into experiments/results/training_speed.json.

python -m experiments.measuring.training_speed

Our step and Keras's `model.fit` each run in a process of their own, in the recipe's last phase, on
noise. It needs an idle machine.
"""

import subprocess
import sys

from experiments import results
from experiments.measuring.runs import RECIPES

_TIMED = {
    "fine-tuning": "--datasets=duts",
    **{
        name: f"--flagfile={RECIPES / name}.flags"
        for name in ("lmnet_msrab", "lmnet_msrab_cpu", "gma_duts", "gma_duts_cpu")
    },
}


def _rate(way: str, flag: str) -> float:
    command = [sys.executable, "-m", "experiments.measuring.training_step", way, flag]
    return round(float(subprocess.check_output(command)), 2)


def main() -> None:
    rates = {
        name: {way: _rate(way, flag) for way in ("ours", "fit")} for name, flag in _TIMED.items()
    }
    results.save("training_speed", rates)


if __name__ == "__main__":
    main()
