"""No run is lost, or taken for another."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import COFFEE, ROOT, command, one_line_error, run, succeed, write_pairs
from small_networks import network, our_blocks

from lmnet_tf import Detector, LMNetError
from lmnet_tf.models import networks
from lmnet_tf.training.identity import Identity
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.run_folder import RunFolder
from lmnet_tf.training.schedule import Schedule

COMMAND = "--flagfile=command.flags"
RECIPE = Recipe(datasets=("duts",))


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/run-0.3.0", tmp_path / "project")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*.*")}


def test_a_run_of_0_3_0_resumes_without_its_start_and_ends_where_that_release_does(project):
    (old,) = project.glob("runs/*")
    (draft := old / ".0123456789abcdef.npz").write_text("left by kill -9")
    printed = succeed("train", COMMAND, "--threads=1", cwd=project).stdout
    assert "resuming at step 4 of 8" in printed and list(project.glob("runs/*")) == [old]
    assert "device: CPU, threads: 1" in printed and "precision: float32" in printed
    assert "expected time: " in printed and not draft.exists()
    wanted = networks.variables_of(networks.load(project / "unbroken.keras"))
    for name, got in networks.variables_of(networks.load(old / "last.keras")).items():
        np.testing.assert_allclose(got.numpy(), wanted[name].numpy(), atol=1e-4, err_msg=name)

    (old / "state.npz").unlink()
    before = contents(old)
    assert "after: maxF" in succeed("train", COMMAND, cwd=project).stdout
    assert contents(old) == before


def test_models_are_not_overwritten_when_the_state_is_lost(project):
    (old,) = project.glob("runs/*")
    networks.save(network(our_blocks), project / "start.keras")
    (old / "state.npz").unlink()
    before = contents(old)
    assert "state.npz is missing" in one_line_error(run("train", COMMAND, cwd=project))
    assert contents(old) == before


@pytest.mark.parametrize("name", ["run.json", "recipe.flags", "state.npz", "last.keras"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_cut_file_is_named(tmp_path, name, share):
    identity = Identity(RECIPE, "data", None)
    folder = RunFolder(tmp_path, identity, 9)
    folder.begin({"step": np.array(0)})
    folder.checkpoint({"step": np.array(1)}, network(lambda x: x), None)
    copy = shutil.copytree(tmp_path, tmp_path / "copy")
    content = (copy / name).read_bytes()
    (copy / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(LMNetError, match=name):
        RunFolder(copy, identity, 9)


def test_a_replaced_start_is_another_run(project):
    shutil.rmtree(project / "runs")
    for seed in (0, 1):
        networks.save(network(lambda x: x, seed), project / "start.keras")
        assert "resuming" not in succeed("train", COMMAND, cwd=project).stdout
    first, second = sorted(project.glob("runs/*"))
    result = run("train", COMMAND, f"--run={first}", cwd=project)
    assert "--init=start.keras has changed" in one_line_error(result)
    assert f"runs/{second.name}: " in succeed("train", COMMAND, cwd=project).stdout


def test_a_new_flag_renames_no_run_but_tells_runs_apart_when_it_is_set(tmp_path):
    @dataclass(frozen=True)
    class Later(Recipe):
        later: str = Recipe.__dataclass_fields__["init"].default

    Later.__dataclass_fields__["later"].metadata = Recipe.__dataclass_fields__["init"].metadata
    old, same, other = (
        Identity(recipe, "data", None)
        for recipe in (RECIPE, Later(datasets=("duts",)), Later(datasets=("duts",), later="t"))
    )
    assert old.new_folder("m") == same.new_folder("m") != other.new_folder("m")
    old.record(tmp_path)
    same.check(tmp_path)
    with pytest.raises(LMNetError, match="--later=t"):
        other.check(tmp_path)


def test_a_run_named_like_a_bundled_model_is_not_taken_for_it(project, monkeypatch):
    next(project.glob("runs/*")).rename(project / "lmnet")
    assert "use --model=./lmnet" in succeed("train", COMMAND, "--run=lmnet", cwd=project).stdout
    result = run("predict", COFFEE, "--model=lmnet", "--out=-", cwd=project)
    assert "give ./lmnet for the run" in one_line_error(result)
    monkeypatch.chdir(project)
    for model in ("./lmnet", type(project)("lmnet")):
        assert Detector(model).network.description["architecture"] == "small"


def test_training_needs_nothing_that_macos_or_windows_lacks(project):
    script = """
import os, sys
sys.modules.update(dict.fromkeys(["resource", "array_record", "tensorflow_datasets"]))
from lmnet_tf import train
import lmnet_tf.runtime.timing
train.main()
"""
    subprocess.run([sys.executable, "-c", script, COMMAND], cwd=project, check=True)
    assert json.loads(next(project.glob("runs/*/history.json")).read_text())[-1]["step"] == 8


def test_threads_follow_the_affinity():
    script = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from lmnet_tf.parallel import cores
print(cores())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


def test_schedules():
    paper = Recipe(datasets=("msra-b",), learning_rate=0.045, decay=0.9, warmup_steps=0, epochs=40)
    assert [Schedule(paper, 800).rate(step) for step in (0, 99, 100, 200)] == pytest.approx(
        [0.045, 0.045, 0.0405, 0.03645]
    )
    growing = Recipe(datasets=("duts",), learning_rate=1, warmup_steps=10, sizes=("32", "64"))
    steady = Schedule(growing, 400)
    assert steady.rate(0) == pytest.approx(0.1) and 0 < steady.rate(999) < 0.01
    assert steady.seconds(400, 1.0) == 100 + 4 * 500
    with pytest.raises(LMNetError, match="multiples of 32"):
        Recipe(datasets=("duts",), sizes=("100",))


def test_a_run_whose_prepared_examples_vanish_ends_with_an_error(tmp_path):
    write_pairs(tmp_path / "images", tmp_path / "masks", 4)
    networks.save(network(our_blocks), tmp_path / "m.keras")
    options = "--images=images", "--masks=masks", "--init=m.keras", "--batch_size=1"
    line = command("train", *options, "--epochs=9999", "--holdout=0.3")
    with subprocess.Popen(
        line, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        next(text for text in child.stdout if text.startswith("device"))
        shutil.rmtree(tmp_path / "datasets")
        try:
            assert "cannot be read; delete it" in child.communicate(timeout=120)[1]
        finally:
            child.kill()
