"""Fine-tunes lmnet-pick on meshes that it never saw, into experiments/results/own_parts.json.

python -m experiments.measuring.own_parts --data_dir=DIR

DIR/YCB holds a folder for each mesh (Calli et al., 2015). The tools among them stand for a user's
parts. Training and scoring take different scenes of them.
"""

import json
import shutil
import tempfile
import time
from pathlib import Path

from absl import flags

from experiments import results
from experiments.measuring import runs
from lmnet_tf import cli
from lmnet_tf.data.catalog import Store

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)

_TOOLS = "clamp", "drill", "fork", "hammer", "scissors", "screwdriver", "spatula", "wrench"


def _own_parts(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        store = Store(cli.store(FLAGS).data_dir, scratch)
        tools = [p for p in (store.data_dir / "YCB").iterdir() if any(t in p.name for t in _TOOLS)]
        for tool in tools:
            shutil.copytree(tool, scratch / "parts" / tool.name)

        def simulated(name: str, frames: int, seed: int) -> list[str]:
            options = f"--out={scratch / name}", f"--frames={frames}", f"--seed={seed}"
            runs.command("simulate", store, f"--meshes={scratch / 'parts'}", *options)
            kinds = {"images": "rgb", "labels": "labels", "depth": "depth"}
            return [f"--{flag}={scratch / name / kind}" for flag, kind in kinds.items()]

        began, run = time.monotonic(), scratch / "run"
        runs.command("train", store, *simulated("training", 2000, 10), "--epochs=4", f"--run={run}")
        seconds, scoring = time.monotonic() - began, simulated("scoring", 300, 11)
        scores = {}
        for way, given in (("with depth", scoring), ("without depth", scoring[:2])):
            models, out = f"--model=lmnet-pick,{run}", scratch / "scores.json"
            runs.command("evaluate", store, *given, models, f"--json={out}")
            records = json.loads(out.read_text())["results"]
            for name, record in zip(("bundled", "fine-tuned"), records, strict=True):
                scores[f"{name}, {way}"] = {k: v for k, v in record.items() if isinstance(v, float)}
    results.save("own_parts", {"parts": len(tools), "seconds": round(seconds), "scores": scores})


if __name__ == "__main__":
    cli.run(_own_parts, FLAGS, __doc__)
