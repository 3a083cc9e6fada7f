"""Rewrites the tables and pictures of the README and docs/: make reproduce"""

import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from experiments import results
from experiments.reporting.accuracy_tables import scores
from experiments.reporting.tables import tables
from lmnet_tf import Detector
from lmnet_tf.files import write_whole
from lmnet_tf.media.samples import sample_bin
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.model_files import SAMPLES
from lmnet_tf.scoring.report import curves, save
from lmnet_tf.zoo import BUNDLED, MODELS

ROOT = Path(__file__).parents[2]


def pages() -> dict[Path, str]:
    """Each page, as it should read."""
    fresh = tables()
    place = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return {
        path: place.sub(
            lambda found: f"{found[1]}\n{fresh[found[2]]}\n{found[3]}", path.read_text()
        )
        for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    }


def _tradeoff() -> Figure:
    times = results.load("speed")["milliseconds"]["1"]
    figure = Figure((6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name in (name for name in BUNDLED if not MODELS[name].separates):
        axes.plot(
            times[name],
            results.load(f"score_{name}_ecssd")["max_f"],
            "o",
            label=f"{name}, measured",
        )
    published = results.load("published")["U2-Net-p (Qin et al., 2020)"]["ecssd"][0]
    axes.plot(times["u2netp"], published, "s", fillstyle="none", label="U2-Net-p, published maxF")
    axes.set(xscale="log", xlim=(1, 500), ylim=(0.9, 0.97), ylabel="maxF on ECSSD")
    axes.set_xlabel("milliseconds on one thread, measured")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure


def _learning(name: str) -> Figure:
    learning = results.load(f"learning_{name}")
    history = learning["validation"]
    steps, losses = np.transpose(learning["losses"])
    figure = Figure((9.6, 2.8), layout="constrained")
    left, *others = figure.subplots(1, 3, sharex=True)
    left.plot(steps * history[-1]["epoch"] / history[-1]["step"], losses)
    left.set(ylabel="training loss", ylim=(0, None))
    for axes, key, title in zip(others, ("max_f", "mae"), ("maxF", "MAE"), strict=True):
        axes.plot([one["epoch"] for one in history], [one[key] for one in history], "o-")
        axes.set_ylabel(f"validation {title}")
    for axes in figure.axes:
        axes.set_xlabel("epoch")
        axes.grid(alpha=0.3)
    return figure


def _conventions() -> Figure:
    y, x = np.mgrid[:200, :320] - np.array([105, 165])[:, None, None]
    along, across = 0.906 * x + 0.423 * y, 0.906 * y - 0.423 * x
    ring = (np.hypot(along / 120, across / 60) < 1) & (np.hypot((along + 8) / 62, across / 34) > 1)
    (one,) = Detection(Frame(ring.astype(np.uint8)), ring.astype(np.float32)).objects()
    figure = Figure((7.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.imshow(ring, cmap="Greys", vmax=4)
    left, top, width, height = one.box
    axes.fill(
        [left, left + width, left + width, left],
        [top, top, top + height, top + height],
        fill=False,
        ls="--",
        label="box",
    )
    axes.plot(*np.transpose([*one.outline, one.outline[0]]), "C0", label="outline")
    axes.axline(
        one.centroid,
        slope=np.tan(np.radians(one.angle)),
        color="C1",
        label=f"angle {one.angle:+.0f}",
    )
    axes.plot(*one.centroid, "C3x", label="centroid")
    axes.plot(*one.inner_point, "C2o", label="inner_point")
    axes.set(xlabel="x", ylabel="y")
    figure.legend(loc="outside right center")
    return figure


def _example() -> Image.Image:
    """A bin's objects, beside a photo's cutout."""
    cutout = Image.fromarray(Detector()(SAMPLES / "coffee.jpg").cutout()).resize((720, 480))
    on_white = Image.alpha_composite(Image.new("RGBA", cutout.size, "white"), cutout).convert("RGB")
    objects = Detector("lmnet-pick")(sample_bin()).overlay()
    return Image.fromarray(np.hstack([objects, np.asarray(on_white)])).resize((918, 324))


def main() -> None:
    for path, text in pages().items():
        write_whole(path, text)
    images = ROOT / "docs/images"
    save(_tradeoff(), images / "tradeoff.png")
    save(curves(scores()), images / "curves.png")
    for name in ("lmnet-paper", "gma"):
        save(_learning(name), images / f"learning-{name}.png")
    save(_conventions(), images / "objects.png")
    _example().save(images / "example.jpg", quality=88)


if __name__ == "__main__":
    main()
