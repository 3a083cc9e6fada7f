"""Users' own labels, and the scores for keeping objects apart."""

import base64
import json

import cv2
import numpy as np
import pytest
from conftest import overlap, succeed
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as run_lengths
from small_networks import network, our_blocks

from lmnet_tf import LMNetError
from lmnet_tf.data.labels import labelled_pairs
from lmnet_tf.media.label_files import read_yolo
from lmnet_tf.media.png import encode_png
from lmnet_tf.media.shapes import Drawing, Patch
from lmnet_tf.models import networks
from lmnet_tf.scoring.separation import separation, summarise

# One object in two pieces, and a smaller one that touches it.
PIECES = [[4, 6, 24, 6, 24, 30, 4, 30], [40, 6, 50, 6, 50, 30, 40, 30]]
SMALL = [24, 10, 34, 10, 34, 20, 24, 20]
IDS = np.zeros((40, 60), np.uint8)
IDS[6:30, 4:24] = IDS[6:30, 40:50] = 1
IDS[10:20, 24:34] = 2


def compressed(mask):
    encoded = run_lengths.encode(np.asfortranarray(mask, np.uint8))
    return {**encoded, "counts": encoded["counts"].decode()}


def uncompressed(mask):
    edges = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False, append=~mask[-1, -1]))
    return {"size": mask.shape, "counts": np.diff(edges, prepend=0).tolist()}


def coco(segmentations, image=(), **fields):
    annotations = [{"image_id": 7, "segmentation": one, **fields} for one in segmentations]
    picture = {"id": 7, "file_name": "a.jpg", "height": 40, "width": 60, **dict(image)}
    return json.dumps({"images": [picture], "annotations": annotations})


def shape(numbers, **fields):
    return {"label": "thing", "points": np.reshape(numbers, (-1, 2)).tolist(), **fields}


def labelme(*shapes):
    return json.dumps({"imageHeight": 40, "imageWidth": 60, "shapes": shapes})


def read(folder, name, content, orientation=1):
    for part in ("images", "labels"):
        (folder / part).mkdir(exist_ok=True)
    (exif := Image.Exif())[0x0112] = orientation
    Image.new("RGB", (60, 40)).save(folder / "images/a.jpg", exif=exif)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (pair,) = labelled_pairs(folder / "images", folder / name.partition("/")[0])
    return pair.read_ids()


JOINED = [shape(piece, group_id=3) for piece in PIECES]
PATCH = base64.b64encode(encode_png(np.ones((10, 10), np.uint8))).decode()
FORMS = {
    "polygons": ("c.json", coco([PIECES, [SMALL]])),
    "with a BOM": ("c.json", "\ufeff" + coco([[SMALL], PIECES])),
    "CVAT": ("c.json", coco([uncompressed(IDS == 1), compressed(IDS == 2)], iscrowd=1)),
    "VIA": ("c.json", coco([PIECES, SMALL], {"height": -1, "width": -1}, image_id="7")),
    "a Windows path": ("c.json", coco([PIECES, SMALL], {"file_name": "C:\\photos\\a.jpg"})),
    "LabelMe": (
        "labels/a.json",
        labelme(
            *JOINED,
            shape([34, 20, 24, 10], shape_type="rectangle"),
            shape([1, 1], shape_type="point"),
        ),
    ),
    "LabelMe's masks": (
        "labels/a.json",
        labelme(*JOINED, shape([24, 10, 33, 19], shape_type="mask", mask=PATCH)),
    ),
    "ids": ("labels/a.png", encode_png(IDS)),
    "16-bit ids": ("labels/a.png", encode_png(IDS * np.uint16(1000))),
    "colours": ("labels/a.png", encode_png(np.uint8([[0, 0, 0], [0, 0, 9], [200, 0, 0]])[IDS])),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_objects(tmp_path, form):
    np.testing.assert_array_equal(read(tmp_path, *FORMS[form]), IDS)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=4), st.booleans())
def test_yolo_polygons_fill_their_pixels(tmp_path_factory, corners, confidence):
    wanted, lines = np.zeros((40, 60), bool), []
    for x, y in corners:
        wanted[y : y + 9, x : x + 30] = True
        points = (np.array([(0, 0), (30, 0), (30, 9), (0, 9)]) + np.array([x, y])) / (60, 40)
        lines.append(" ".join(map(str, [0, *points.ravel(), *[0.9] * confidence])) + "\r\n\r\n")
    (path := tmp_path_factory.mktemp("yolo") / "a.txt").write_text("".join(lines))
    assert ((read_yolo(path).ids((40, 60), 1) > 0) == wanted).all()


@given(st.lists(st.tuples(*[st.floats(-15, 55, width=16)] * 2), min_size=3, max_size=6))
def test_a_polygon_is_filled_as_on_the_whole_picture_even_past_its_edges(corners):
    (whole,) = run_lengths.frPyObjects([np.ravel(corners).tolist()], 30, 40)
    assert np.array_equal(
        Drawing([[np.array(corners)]]).ids((30, 40), 1), run_lengths.decode(whole)
    )


@given(st.integers(-12, 45), st.integers(-12, 35))
def test_a_patch_is_cut_at_the_pictures_edges(x, y):
    padded = np.zeros((70, 80), np.int32)
    padded[20 + y : 30 + y, 20 + x : 30 + x] = inside = np.tri(10, k=-2)[::-1]
    ids = Drawing([[Patch(x, y, compressed(inside))]]).ids((30, 40), 1)
    assert np.array_equal(ids, padded[20:50, 20:60])


def test_circles_empty_scenes_and_turned_pictures(tmp_path):
    disc = read(tmp_path, "labels/a.json", labelme(shape([30, 20, 30, 35], shape_type="circle")))
    assert overlap(disc > 0, np.hypot(*np.ogrid[-19.5:20, -29.5:30]) < 15) > 0.98
    assert not read(tmp_path, "labels/a.json", labelme()).any()
    assert not read(tmp_path, "c.json", coco([])).any()
    upright = np.rot90(IDS, -1)
    drawn = coco([compressed(upright == 1), compressed(upright == 2)], {"height": 60, "width": 40})
    for content in (drawn, coco([PIECES, SMALL])):
        assert (read(tmp_path, "c.json", content, orientation=6) == upright).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.json", coco([SMALL])[:50], "c.json: not usable as a COCO file"),
        ("c.json", coco([[]]), "a box but no outline"),
        ("c.json", coco([SMALL], {"width": 120}), "drawn on 120x40, but the picture is 60x40"),
        ("c.json", coco([SMALL], {"file_name": "b.jpg"}), "lists b.jpg"),
        ("c.json", coco([{"size": [40, 60], "counts": [5, 9999]}]), "do not add up"),
        ("c.json", coco([{"size": [40, 60], "counts": "ooo1ooo1"}]), "c.json"),
        ("labels/a.txt", "0 0.5 0.5 0.2 0.2", "line 1 is a box"),
        ("labels/a.txt", "\n0 4 6 24 6 24 30", "line 2 is in pixels"),
        ("labels/a.json", coco([SMALL]), "no 'shapes'"),
        ("labels/all.json", coco([SMALL]), "for COCO, give the file itself"),
    ],
)
def test_faults_are_named(tmp_path, name, content, cause):
    with pytest.raises(LMNetError, match=cause):
        read(tmp_path, name, content)


def test_two_objects_taken_for_one():
    scores = separation(np.int32(IDS > 0), np.int32(IDS))
    assert scores["overlap_f"] == pytest.approx(720 / 820)
    assert scores["share_above_75"] == 0.5 and 0.6 < scores["boundary_f"] < 0.9
    empty = np.zeros(IDS.shape, np.int32)
    summary = summarise([scores, separation(empty, empty), separation(np.int32(IDS), empty)])
    assert summary["overlap_f"] == pytest.approx((720 / 820 + 1 + 0) / 3)
    assert (summary["object_recall"], summary["object_precision"]) == (1 / 2, 1 / 3)


@given(st.integers(0, 1000))
def test_scores_ignore_the_numbering_and_are_symmetric(seed):
    random = np.random.default_rng(seed)
    truth, other = (
        cv2.resize(
            random.integers(0, 6, (4, 4), np.int32), (40, 30), interpolation=cv2.INTER_NEAREST
        )
        for _ in range(2)
    )
    renumbered = np.append(0, random.permutation(9) + 1).astype(np.int32)[truth]
    assert set(summarise([separation(renumbered, truth)]).values()) == {1}
    assert separation(other, truth)["matched"] == separation(truth, other)["matched"]


def test_train_and_evaluate_take_our_own_coco_file(tmp_path, photo):
    (tmp_path / "images").mkdir()
    for index in range(4):
        Image.fromarray(np.rot90(photo[::3, ::3], index)).save(tmp_path / f"images/{index}.png")
    succeed("predict", "images", "--out=.", "--write=coco", cwd=tmp_path)
    Image.fromarray(photo).save(tmp_path / "images/unlisted.png")
    labels = "--images=images", "--labels=coco.json"
    printed = succeed("evaluate", *labels, "--json=s.json", cwd=tmp_path).stdout
    assert "1 pictures have no labels" in printed and "overlap F" in printed
    scores = json.loads((tmp_path / "s.json").read_text())
    for name in ("overlap_f", "boundary_f", "share_above_75", "object_recall", "object_precision"):
        assert scores[name] == pytest.approx(1, abs=1e-3)
    networks.save(network(our_blocks), tmp_path / "small.keras")
    printed = succeed("train", *labels, "--init=small.keras", "--epochs=1", cwd=tmp_path).stdout
    assert "3 training and 1 held-out" in printed and "after: maxF" in printed
