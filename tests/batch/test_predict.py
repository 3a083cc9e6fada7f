import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import COFFEE, command, one_line_error, run, succeed
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from lmnet_tf.batch import plan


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
    place(tmp_path, "in/x.jpg", "in/mask/own.png")
    succeed("predict", "in/x.jpg", "--out=in/r", cwd=tmp_path)
    assert "2 of 2" in succeed("predict", "in", "--out=in/r", cwd=tmp_path).stdout
    assert "2 of 2" in succeed("predict", "in/r/cutout", "--out=again", cwd=tmp_path).stdout


def test_only_what_we_wrote_is_replaced(tmp_path):
    place(tmp_path, "ds/images/a.jpg", "ds/mask/a.png")
    predict, mask = ("predict", "ds/images", "--out=ds"), tmp_path / "ds/mask/a.png"
    assert "ds/mask/a.png: not marked" in one_line_error(run(*predict, cwd=tmp_path))
    assert mask.read_bytes() == COFFEE.read_bytes() and not (tmp_path / "ds/cutout").exists()
    succeed(*predict, "--overwrite", cwd=tmp_path)
    succeed(*predict, "--threshold=0.9", cwd=tmp_path)
    Image.open(mask).rotate(180).save(mask)
    assert "ds/mask/a.png: not marked" in one_line_error(run(*predict, cwd=tmp_path))
    (tmp_path / "ds/objects.jsonl").write_text('{"my": "notes"}\n')
    assert "objects.jsonl: not" in one_line_error(run(*predict, "--write=objects", cwd=tmp_path))


def test_old_drafts_are_removed(tmp_path):
    place(tmp_path, "mask/.0123456789abcdef.png", "mask/.fedcba9876543210.png")
    os.utime(tmp_path / "mask/.0123456789abcdef.png", (0, 0))
    succeed("predict", COFFEE, f"--out={tmp_path}", "--write=mask")
    assert listing(tmp_path) == ["mask/.fedcba9876543210.png", "mask/coffee.png"]


def test_a_whole_run_takes_the_place_of_earlier_lines_but_for_live_ones(tmp_path):
    place(tmp_path, "a.jpg", "b.jpg")
    lines = tmp_path / "objects.jsonl"
    # As 0.3.0 wrote it.
    live = '{"frame":3,"seconds":1799000000.5,"source":"0","width":8,"height":8,"objects":[]}\n'
    lines.write_text(live)
    for name in ("a.jpg", "b.jpg"):
        succeed("predict", name, "--out=.", "--write=objects", cwd=tmp_path)
    assert [json.loads(line)["source"] for line in lines.open()] == ["0", "b.jpg"]
    assert lines.read_text().startswith(live)
    (tmp_path / "b.jpg").unlink()
    assert run("predict", "a.jpg", "b.jpg", "--out=.", "--write=objects", cwd=tmp_path).returncode
    assert [json.loads(line)["source"] for line in lines.open()] == ["0", "b.jpg", "a.jpg"]


def test_odd_files_are_done_or_named_and_stop_nothing(tmp_path):
    folder, long, latin = tmp_path / "in", "n" * 250, os.fsdecode(b"caf\xe9")
    place(folder, f"{long}.jpg", f"{long}.png", f"{latin}.jpg", "no_suffix", "raw.NEF", "z.jpg")
    Image.new("L", (1_200_000, 1)).save(folder / "a_wide.png")
    os.mkfifo(folder / "b.jpg")
    (folder / "c.jpg").symlink_to("absent")
    (folder / "code.ts").write_text("let x = 1;")
    np.save(folder / "depth.npy", np.arange(999))
    result = run("predict", "in", f"--out={latin}", "--write=mask,objects", cwd=tmp_path)
    named = sorted(line.split(": ")[1] for line in result.stderr.splitlines())
    assert named == ["in/a_wide.png", "in/b.jpg", "in/c.jpg", "in/raw.NEF"]
    assert result.returncode == 1 and len(listing(tmp_path / latin / "mask")) == 5
    assert (tmp_path / latin / "mask" / f"{latin}.png").is_file()


def test_a_picture_too_large_for_the_memory_stops_nothing(tmp_path):
    place(tmp_path / "in", "a.jpg", "z.jpg")
    Image.new("1", (20000, 20000)).save(tmp_path / "in/huge.png", compress_level=1)
    capped = ["bash", "-c", 'ulimit -v 2000000; exec "$@"', "bash"]
    predict = command("predict", "in", "--out=out", "--threads=1")
    result = subprocess.run(capped + predict, cwd=tmp_path, capture_output=True, text=True)
    assert "huge.png: too large for the memory" in one_line_error(result)
    assert listing(tmp_path / "out/mask") == ["a.png", "z.png"]


def test_the_cutout_keeps_the_colour_profile_and_the_resolution(tmp_path, photo):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(photo).save(tmp_path / "x.jpg", icc_profile=profile, dpi=(300, 150))
    succeed("predict", "x.jpg", "--out=.", "--write=cutout,mask", cwd=tmp_path)
    assert Image.open(tmp_path / "cutout/x.png").info["icc_profile"] == profile
    for kind in ("cutout", "mask"):
        assert Image.open(tmp_path / kind / "x.png").info["dpi"] == pytest.approx((300, 150), 1e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jpg"], "absent.jpg: no such file"),
        ([COFFEE, "--model=u2net"], "give lmnet-edge, lmnet"),
        ([COFFEE, "--write=masks"], "takes map, mask"),
        ([COFFEE, "--modle=lmnet"], "Did you mean: model"),
        ([COFFEE, "--threads=0"], "threads"),
        ([COFFEE, "--smooth=nan"], "--smooth must be a number"),
        ([COFFEE, "--threshold=nan"], "--threshold must be a number"),
        (["."], "holds no pictures"),
    ],
)
def test_mistakes_give_one_line(tmp_path, arguments, cause):
    assert cause in one_line_error(run("predict", *arguments, "--out=out", cwd=tmp_path))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "name", ["predict", "train", "evaluate", "export", "benchmark", "simulate"]
)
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
