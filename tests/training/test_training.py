import json
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from conftest import COFFEE, ROOT, command, one_line_error, run, succeed, write_pairs
from PIL import Image
from small_networks import network, our_blocks

from lmnet_tf import LMNetError, zoo
from lmnet_tf.models import networks
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.sources import starting_model

SMALL = (
    "--images=images",
    "--masks=masks",
    "--sizes=64",
    "--batch_size=4",
    "--epochs=5",
    "--warmup_steps=2",
    "--learning_rate=2e-3",
)


def state(run_folder):
    with np.load(run_folder / "state.npz") as stored:
        return {name: stored[name] for name in stored if name != "progress"}


def wait_for_epochs(run_folder, count, process):
    # A validation's samples come just before its checkpoint, so wait for the next one.
    while len(list(run_folder.glob("samples/step*.jpg"))) <= count + 1:
        assert process.poll() is None
        time.sleep(0.02)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with pairs, and one finished run on them."""
    folder = tmp_path_factory.mktemp("project")
    write_pairs(folder / "images", folder / "masks", 20)
    (folder / "printed").write_text(succeed("train", *SMALL, cwd=folder).stdout)
    return folder


@pytest.fixture
def finished(project):
    return next(project.glob("runs/*"))


def test_fine_tuning_learns_and_leaves_a_whole_run(project, finished):
    history = json.loads((finished / "history.json").read_text())
    assert [record["epoch"] for record in history] == list(range(6))
    assert history[-1]["max_f"] > max(0.8, history[0]["max_f"] + 0.1)
    printed = (project / "printed").read_text()
    assert (
        "17 training and 3 held-out" in printed
        and "before: maxF" in printed
        and "after: maxF" in printed
    )
    assert "--learning_rate=0.002\n" in (finished / "recipe.flags").read_text()
    assert list(finished.glob("logs/*tfevents*")) and (finished / "last.keras").is_file()


def test_the_other_commands_take_the_run(project, finished):
    assert f"model: runs/{finished.name}" in succeed("export", "--tflite", cwd=project).stdout
    succeed("predict", COFFEE, f"--model={finished}", "--out=out", cwd=project)
    succeed(
        "evaluate",
        "--images=images",
        "--masks=masks",
        f"--model={finished.name}-float32.tflite",
        "--json=s.json",
        cwd=project,
    )
    assert json.loads((project / "s.json").read_text())["max_f"] > 0.8


def test_a_killed_run_ends_where_an_unbroken_one_does(project, finished):
    arguments = (f"--flagfile={finished / 'recipe.flags'}", "--run=killed")
    process = subprocess.Popen(command("train", *arguments), cwd=project)
    wait_for_epochs(project / "killed", 1, process)
    process.kill()
    process.wait()
    assert "resuming at step" in succeed("train", *arguments, cwd=project).stdout
    resumed = state(project / "killed")
    for name, wanted in state(finished).items():
        np.testing.assert_allclose(resumed[name], wanted, atol=1e-6, err_msg=name)


def test_another_recipe_or_other_data_never_takes_over_a_run(project, finished, tmp_path):
    before = (finished / "state.npz").read_bytes()
    result = run("train", *SMALL, "--epochs=9", f"--run={finished}", cwd=project)
    assert "was trained with --epochs=5" in one_line_error(result)
    write_pairs(tmp_path / "images", tmp_path / "masks", 6)
    assert "data has changed" in one_line_error(
        run("train", *SMALL, f"--run={finished}", cwd=tmp_path)
    )
    assert (finished / "state.npz").read_bytes() == before


def test_an_architecture_takes_over_all_of_its_start(tmp_path):
    start = networks.build(zoo.MODELS["lmnet-edge-ungated"], (64, 64))
    networks.save(start, tmp_path / "start.keras")
    recipe = Recipe("lmnet-edge", str(tmp_path / "start.keras"), datasets=("duts",), sizes=("64",))
    gated, rgb = starting_model(recipe, None), np.full((1, 64, 64, 3), 200, np.float32)
    assert "presence" in gated.output_names
    np.testing.assert_array_equal(gated(rgb)[0], start(rgb)[0])
    with pytest.raises(LMNetError, match="has no place in lmnet;"):
        starting_model(replace(recipe, architecture="lmnet"), None)


def test_a_loss_that_is_not_finite_stops_the_run(project):
    result = run(
        "train",
        *SMALL,
        "--learning_rate=1e30",
        "--run=diverged",
        "--checkpoint_seconds=0",
        cwd=project,
    )
    assert result.returncode == 1 and "stopped being finite" in result.stderr
    for name in ("best.keras", "last.keras"):
        assert all(
            np.isfinite(w).all() for w in networks.load(project / "diverged" / name).get_weights()
        )


def test_one_report_names_every_bad_mask(tmp_path):
    _, masks = write_pairs(tmp_path / "images", tmp_path / "masks", 5)
    shutil.move(masks / "p.0.png", masks / "extra.png")
    (masks / "p.1.png").write_text("no")
    Image.new("L", (8, 8)).save(masks / "p.2.png")
    result = run("train", *SMALL, cwd=tmp_path)
    assert result.returncode == 1 and not (tmp_path / "runs").exists()
    assert all(
        text in result.stderr for text in ("4 problems", "p.0.jpg", "extra.png", "p.1.png", "8x8")
    )


@pytest.mark.parametrize("name", ["lmnet_msrab", "gma_duts"])
def test_the_papers_recipes_take_steps(project, name):
    flags = (
        f"--flagfile={ROOT / 'experiments' / name}.flags",
        "--datasets=",
        "--validation=",
        "--images=images",
        "--masks=masks",
    )
    succeed(
        "train", *flags, "--sizes=64", "--epochs=1", "--batch_size=6", f"--run={name}", cwd=project
    )
    stored = state(project / name)
    assert stored["step"] == 3 and stored["encoder_0_0_stem/kernel/slot0"].any()


# The train command, which then also prints a digest of this worker's own weights.
WORKER = """
import hashlib
from lmnet_tf import train
from lmnet_tf.training.run import Run
original = Run.train
def then_digest(self):
    original(self)
    content = b"".join(value.tobytes() for value in self.learner.state().values())
    print("digest", hashlib.sha256(content).hexdigest())
Run.train = then_digest
train.main()
"""


def test_two_workers_agree_and_survive_a_kill(project):
    with socket.socket() as first, socket.socket() as second:
        for one in (first, second):
            one.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{one.getsockname()[1]}" for one in (first, second)]}

    networks.save(network(our_blocks), project / "small.keras")

    def start(index):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        arguments = [
            sys.executable,
            "-c",
            WORKER,
            *SMALL,
            "--init=small.keras",
            "--epochs=20",
            "--frozen_stages=1",
            "--lanes=1",
            "--frozen_norm=encoder",
            f"--run=worker{index}",
        ]
        return subprocess.Popen(
            arguments,
            cwd=project,
            env={**os.environ, "TF_CONFIG": config},
            stdout=subprocess.PIPE,
            text=True,
        )

    workers = [start(0), start(1)]
    try:
        wait_for_epochs(project / "worker0", 1, workers[0])
        workers[1].kill()
        workers[1].wait()
        workers[1] = start(1)
        printed = [worker.communicate(timeout=240)[0] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0]
    assert all("resuming at step" in text for text in printed)
    assert printed[0].split("digest")[1] == printed[1].split("digest")[1]
    assert state(project / "worker0")["step"] == 100 and not (project / "worker1").exists()
