import csv
import json
import os
import shutil

import pytest
from conftest import one_line_error, run, succeed, write_pairs
from PIL import Image


@pytest.fixture
def folder(tmp_path):
    write_pairs(tmp_path / "images", tmp_path / "masks", 4)
    return tmp_path


def test_a_model_and_its_saved_maps_score_alike(folder):
    succeed("predict", "images", "--out=out", "--write=map", cwd=folder)
    succeed("evaluate", "--images=images", "--masks=masks", "--json=a.json", cwd=folder)
    succeed("evaluate", "--maps=out/map", "--masks=masks", "--json=b.json", cwd=folder)
    direct, saved = (json.loads((folder / name).read_text()) for name in ("a.json", "b.json"))
    assert (
        direct["images"] == 4
        and direct["protocol"]["stretch"]
        and direct["protocol"]["mask_above"] == 127
    )
    for key in (
        "max_f",
        "max_f_per_image",
        "adaptive_f",
        "weighted_f",
        "s_measure",
        "e_measure",
        "mae",
    ):
        assert direct[key] == pytest.approx(saved[key])


def test_every_missing_prediction_is_named(folder):
    shutil.copytree(
        folder / "masks", folder / "maps", ignore=shutil.ignore_patterns("p.1.*", "p.2.*")
    )
    result = run("evaluate", "--maps=maps", "--masks=masks", "--json=a.json", cwd=folder)
    assert result.returncode == 1 and "p.1.png" in result.stderr and "p.2.png" in result.stderr
    assert not (folder / "a.json").exists()


def test_a_mask_of_another_size_is_refused(folder):
    Image.new("L", (60, 80)).save(folder / "masks/p.0.png")
    result = run("evaluate", "--images=images", "--masks=masks", cwd=folder)
    assert "60x80, but images/p.0.jpg is 80x60" in one_line_error(result)


def test_missing_data_says_what_to_put_where(tmp_path):
    error = one_line_error(run("evaluate", "--dataset=PASCAL-S", cwd=tmp_path))
    assert "cbs.ic.gatech.edu" in error and "datasets/PASCAL-S" in error


def test_a_report_compares_several_and_keeps_names_as_text(folder):
    name, latin = "=1|<b>$\\frac$", os.fsdecode(b"caf\xe9")
    for part, suffix in (("images", "jpg"), ("masks", "png")):
        shutil.copy(folder / part / f"p.0.{suffix}", folder / part / f"{latin}.{suffix}")
    write_pairs(folder / "datasets/images", folder / "datasets/ground_truth_mask", 3)
    shutil.copytree(folder / "masks", folder / name / "images")
    shutil.copytree(folder / "masks", folder / name / "ecssd")
    sets = "--dataset=ecssd", "--images=images", "--masks=masks"
    succeed(
        "evaluate",
        *sets,
        "--model=lmnet-edge,lmnet",
        f"--maps={name}",
        "--report=report",
        cwd=folder,
    )
    rows = list(csv.DictReader((folder / "report/table.csv").open()))
    assert [row["model"] for row in rows] == ["lmnet-edge", "lmnet", f"'{name}"] * 2
    assert float(rows[2]["max_f"]) == pytest.approx(1)
    assert r"=1\|\<b\>" in (folder / "report/table.md").read_text()
    assert len(list(folder.glob("report/sheet-*.jpg"))) == 6
    assert Image.open(folder / "report/curves.png").width > 400
