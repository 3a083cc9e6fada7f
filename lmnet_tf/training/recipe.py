"""Everything that decides what a run learns. Each field is a flag of `train`."""

from dataclasses import dataclass, field, fields
from typing import TypeVar

from lmnet_tf.errors import LMNetError

STRIDE = 32  # Input sizes are multiples of the encoders' largest stride.


# `evaluate` has these too.
LABELS_HELP = "In place of --masks: a COCO file, or a folder of LabelMe, YOLO or id files."
DEPTH_HELP = "Folder of depth files that are aligned to --images, matched by name."
DEPTH_SCALE_HELP = "Metres per unit of depth. Without it, integers are millimetres, floats metres."
MASK_FLAGS = {
    "mask_values": ("What your masks' grey levels are.", ("auto", "grades", "classes", "bordered")),
    "mask_turn": ("Whether they follow their pictures' EXIF turn.", ("auto", "upright", "stored")),
}

_Value = TypeVar("_Value")


def _setting(
    default: _Value, meaning: str, choices: tuple[str, ...] = (), least: float = 0
) -> _Value:
    return field(default=default, metadata={"help": meaning, "choices": choices, "least": least})


@dataclass(frozen=True)
class Recipe:
    """The defaults fine-tune a trained model on a few hundred pairs."""

    architecture: str = _setting("", "Network to build, on ImageNet's weights or --init's.")
    init: str = _setting("", "Model to start from: a bundled name, a run folder or a .keras file.")
    images: str = _setting("", "Folder of your pictures.")
    masks: str = _setting("", "Folder of their masks, matched by name.")
    datasets: tuple[str, ...] = _setting((), "Public sets to train on, as name or name:split.")
    validation: tuple[str, ...] = _setting((), "Public sets to validate on, as name or name:split.")
    holdout: float = _setting(0.15, "Without --validation: the share of pairs held out, up to 500.")

    sizes: tuple[str, ...] = _setting(
        (), "Input sizes, as 256 or 224x288, for equal parts of the run; the last is kept."
    )
    augment: tuple[str, ...] = _setting(
        ("flip", "crop", "colour"),
        "Changes to each pair.",
        ("flip", "crop", "warp", "colour", "camera", "hues", "sharpen"),
    )
    empty_share: float = _setting(
        0.05, "Share of the examples that become empty scenes, given room."
    )
    batch_size: int = _setting(8, "Examples in a step, over all devices.", least=1)
    epochs: float = _setting(20.0, "Passes over the data.")
    seed: int = _setting(0, "Seeds the new weights, the order and the augmentation.")

    loss: str = _setting("iou", "Cross-entropy, alone or plus soft IoU.", ("cross_entropy", "iou"))
    optimizer: str = _setting("adam", "How it is minimised.", ("adam", "muon", "rmsprop"))
    beta2: float = _setting(0.99, "Adam's decay of squared gradients.")
    learning_rate: float = _setting(5e-4, "Peak rate.")
    encoder_rate_scale: float = _setting(0.2, "The encoder's rate, as a share of that.")
    weight_decay: float = _setting(0.0, "L2 penalty on kernels.")
    warmup_steps: int = _setting(20, "Steps over which the rate rises from zero.")
    decay: float = _setting(
        0.0, "Factor on the rate every --decay_epochs; 0 falls steadily to zero."
    )
    decay_epochs: int = _setting(1, "Epochs between two such steps.", least=1)

    frozen_stages: tuple[str, ...] = _setting(
        ("4",),
        "Encoder stages left as they are, the stem counting as one; for equal parts of the run.",
    )
    frozen_norm: str = _setting(
        "all", "Where BatchNorm keeps its statistics.", ("none", "encoder", "all")
    )
    lanes: int = _setting(2, "Parts of a batch that a CPU works on side by side.", least=1)
    mixed_precision: bool = _setting(True, "Compute in bfloat16 on processors that have it.")
    # New settings go below this line: see `flagfile`.
    mask_values: str = _setting("auto", *MASK_FLAGS["mask_values"])
    mask_turn: str = _setting("auto", *MASK_FLAGS["mask_turn"])
    labels: str = _setting("", LABELS_HELP)
    depth: str = _setting("", DEPTH_HELP)
    depth_scale: float = _setting(0.0, DEPTH_SCALE_HELP)
    depth_share: float = _setting(0.6, "Share of the examples that are shown with their depth.")
    teacher: str = _setting("", "Model that labels those --images without a mask: lmnet-large.")

    def __post_init__(self) -> None:
        for name, setting in self.__dataclass_fields__.items():
            value = getattr(self, name)
            choices, least = setting.metadata["choices"], setting.metadata["least"]
            if choices and not set(value if isinstance(value, tuple) else [value]) <= set(choices):
                raise LMNetError(f"--{name} takes {', '.join(choices)}; got {value!r}")
            if isinstance(value, int | float) and not least <= value < float("inf"):
                raise LMNetError(f"--{name} must be {least} or more; got {value}")
        rules = {
            "give --images with --masks, --labels or --teacher, or a --flagfile": (
                bool(self.images) == bool(self.masks or self.teacher) + bool(self.labels)
                and bool(self.images or self.datasets)
            ),
            "--architecture needs --sizes, such as --sizes=256": self.sizes
            or not self.architecture,
            f"--sizes takes multiples of {STRIDE}, such as 256 or 224x288": all(
                side.isdecimal() and int(side) and int(side) % STRIDE == 0
                for size in self.sizes
                for side in size.split("x", 1)
            ),
            "--depth goes with --labels": self.labels or not self.depth,
            "--depth_share must be at most 1": self.depth_share <= 1,
            "--frozen_stages takes whole numbers, such as 4": (
                self.frozen_stages and all(count.isdecimal() for count in self.frozen_stages)
            ),
            "--holdout must lie between 0 and 1": 0 < self.holdout < 1,
            "--empty_share must be below 1": self.empty_share < 1,
            "--epochs must be above 0": self.epochs > 0,
        }
        for message, holds in rules.items():
            if not holds:
                raise LMNetError(message)

    @property
    def input_sizes(self) -> list[tuple[int, int]]:
        """The height and width of each of `sizes`."""
        sides = (size.split("x") for size in self.sizes)
        return [(int(both[0]), int(both[-1])) for both in sides]

    def flagfile(self) -> str:
        """The recipe, as a file that `--flagfile` reads. Its hash names the run.

        A setting that follows `mixed_precision` is left out at its default, so that adding one
        renames no run.
        """
        lines, always = [], True
        for setting in fields(self):
            value = getattr(self, setting.name)
            if always or value != setting.default:
                text = ",".join(value) if isinstance(value, tuple) else value
                lines.append(f"--{setting.name}={text}\n")
            always &= setting.name != "mixed_precision"
        return "".join(lines)
