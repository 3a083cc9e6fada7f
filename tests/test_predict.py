import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import COFFEE, one_line_error, run, succeed
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from lmnet_tf.runtime import plan


def listing(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def place(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(COFFEE, folder / name)


def test_every_kind_is_written_as_the_detector_gives_it(tmp_path, detector):
    result = succeed(
        "predict", COFFEE, f"--out={tmp_path}", "--write=map,mask,cutout,overlay,objects"
    )
    found = detector(COFFEE)
    wanted = {
        "map": found.map(),
        "mask": found.mask() * 255,
        "cutout": found.cutout(),
        "overlay": found.overlay(),
    }
    for kind, pixels in wanted.items():
        assert (np.asarray(Image.open(tmp_path / kind / "coffee.png")) == pixels).mean() > 0.999
    record = json.loads((tmp_path / "objects.jsonl").read_text())
    assert record["objects"][0]["box"] == list(found.objects()[0].box)
    assert result.stderr == ""


def test_folders_are_mirrored_and_a_broken_file_stops_nothing(tmp_path):
    place(
        tmp_path / "in",
        "x.jpg",
        "x.png",
        "ä b/c.1.JPG",
        ".hidden.jpg",
        "__MACOSX/y.jpg",
        ".git/z.jpg",
    )
    (tmp_path / "in/broken.jpg").write_text("no")
    (tmp_path / "in/notes.txt").write_text("no")
    result = run("predict", tmp_path / "in", f"--out={tmp_path / 'out'}", "--write=mask")
    assert "broken.jpg" in one_line_error(result)
    assert listing(tmp_path / "out") == ["mask/x.jpg.png", "mask/x.png.png", "mask/ä b/c.1.png"]


@given(st.lists(st.sampled_from(["x.jpg", "X.JPG", "x.png", "x.jpg.png", "x.jpg-2.png", "y.jpg"])))
def test_no_two_inputs_share_a_name(names):
    given_names = plan._names([plan.PurePath(name) for name in names])
    assert len({name.casefold() for name in given_names}) == len(names)


def test_no_output_replaces_an_input(tmp_path):
    place(tmp_path, "x.jpg", "mask/x.png")
    assert "is an input" in one_line_error(run("predict", tmp_path, f"--out={tmp_path}"))
    assert (tmp_path / "mask/x.png").read_bytes() == COFFEE.read_bytes()


def test_results_inside_the_input_are_not_read_again(tmp_path):
    place(tmp_path, "x.jpg")
    for _ in range(2):
        assert "1 of 1" in succeed("predict", ".", "--out=out", cwd=tmp_path).stdout


def test_the_cutout_keeps_the_colour_profile(tmp_path, photo):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(photo).save(tmp_path / "x.jpg", icc_profile=profile)
    succeed("predict", "x.jpg", "--out=.", "--write=cutout", cwd=tmp_path)
    assert Image.open(tmp_path / "cutout/x.png").info["icc_profile"] == profile


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jpg"], "absent.jpg: no such file"),
        ([COFFEE, "--model=u2net"], "give lmnet-edge, lmnet"),
        ([COFFEE, "--write=masks"], "takes map, mask"),
        ([COFFEE, "--modle=lmnet"], "Did you mean: model"),
        ([COFFEE, "--threads=0"], "threads"),
        (["."], "holds no pictures"),
    ],
)
def test_mistakes_give_one_line(tmp_path, arguments, cause):
    assert cause in one_line_error(run("predict", *arguments, "--out=out", cwd=tmp_path))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["predict", "train", "evaluate", "export", "benchmark"])
def test_help_loads_nothing_heavy(name):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lmnet_tf", name, "--help"],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and f"lmnet_tf.{name}" in result.stdout
    assert "numpy" not in result.stderr


def test_benchmark_reports_every_figure(tmp_path):
    succeed("benchmark", "--model=lmnet", "--runs=2", f"--json={tmp_path / 'b.json'}")
    result = json.loads((tmp_path / "b.json").read_text())
    assert set(result["milliseconds"]) == {"framing", "network", "upscaling", "total"}
    assert result["multiply_adds"] == pytest.approx(2.5e9, rel=0.05)
    assert result["parameters"] == pytest.approx(2.1e6, rel=0.03)
