import json
import os
from ctypes.util import find_library

import numpy as np
import pytest
import trimesh
from conftest import one_line_error, run, succeed, write_crops
from PIL import Image

from lmnet_tf import LMNetError
from lmnet_tf.data.labels import labelled_pairs
from lmnet_tf.runtime.depth import Camera
from lmnet_tf.simulation.cushions import cushion
from lmnet_tf.simulation.meshes import read_parts

renders = pytest.mark.skipif(not find_library("OSMesa"), reason="libosmesa6 is not installed")


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


@renders
def test_frames_depend_on_the_seed_alone_and_a_folder_is_only_added_to(tmp_path):
    write_crops(tmp_path / "photos", 4)
    common = "simulate", "--size=96x128", "--textures=photos"
    succeed(*common, "--out=a", "--frames=20", "--threads=2", cwd=tmp_path)
    for frames in (7, 20):
        succeed(*common, "--out=b", f"--frames={frames}", "--threads=1", cwd=tmp_path)
    assert files(tmp_path / "a") == files(tmp_path / "b") and len(files(tmp_path / "a")) == 60
    pairs = labelled_pairs(tmp_path / "a/rgb", tmp_path / "a/labels")
    assert len(pairs) == 20 and max(pair.read_ids().max() for pair in pairs) > 3
    for out in ("a", "a/rgb"):
        assert "new --out" in one_line_error(run(*common, f"--out={out}", "--seed=1", cwd=tmp_path))


@renders
def test_depth_labels_and_camera_agree_on_a_users_part(tmp_path):
    (tmp_path / "parts").mkdir()
    trimesh.creation.icosphere(4, 40).export(tmp_path / "parts/ball.stl")
    result = succeed("simulate", "--out=s", "--frames=15", "--meshes=parts", cwd=tmp_path)
    assert "80 to 80 mm long" in result.stdout
    camera, radii = Camera(*json.loads((tmp_path / "s/scenes.json").read_text())["camera"]), []
    for path in (tmp_path / "s/labels").iterdir():
        ids, depth = (
            np.asarray(Image.open(tmp_path / "s" / k / path.name)) for k in ("labels", "depth")
        )
        for number in np.flatnonzero(np.bincount(ids.ravel())[1:] > 300) + 1:
            y, x = np.nonzero(ids == number)
            points = camera.rays(x, y) * depth[y, x, None]
            *centre, rest = np.linalg.lstsq(np.c_[2 * points, x * 0 + 1], (points**2).sum(axis=1))[
                0
            ]
            radii.append(np.sqrt(rest + np.dot(centre, centre)))
    assert len(radii) > 10 and radii == pytest.approx([40] * len(radii), abs=2)


def test_parts_are_read_in_any_format_and_unit(tmp_path):
    for suffix in ("obj", "stl", "ply"):
        trimesh.creation.box((0.1, 0.2, 0.05)).export(tmp_path / f"box.{suffix}")
    assert [np.ptp(part.vertices[:, 1]) for part in read_parts(tmp_path, None)] == pytest.approx(
        [0.2] * 3
    )
    with pytest.raises(LMNetError, match="give --mesh_scale"):
        read_parts(tmp_path, 25)
    (tmp_path / "text.stl").write_text("no")
    with pytest.raises(LMNetError, match=r"text\.stl"):
        read_parts(tmp_path, None)


def test_a_missing_gl_library_gets_its_install_command(tmp_path):
    without = {**os.environ, "MUJOCO_GL": "disable"}
    assert "apt install libosmesa6" in one_line_error(
        run("simulate", f"--out={tmp_path}", env=without)
    )


def test_a_photos_object_becomes_a_solid_of_its_outline(photo, detector):
    solid = cushion(photo, length=0.2, plumpness=0.5)
    assert np.ptp(solid.vertices, axis=0).max() == pytest.approx(0.2)
    assert trimesh.Trimesh(solid.vertices, solid.faces).volume > 2e-4
    x, y = (solid.uv * (600, 400)).astype(int).T
    assert detector(photo).saliency[y, x].mean() > 0.8
    assert cushion(0 * photo, 0.2, 0.5) is None
