"""One record for each model. Reading it needs neither Keras nor NumPy."""

from dataclasses import dataclass, field, replace

from lmnet_tf.errors import LMNetError


@dataclass(frozen=True)
class Model:
    """All that commands, docs and tests know about a model.

    Attributes:
        builder: "module:function". The function takes the inputs, with the picture normalised,
            and gives the outputs; a saliency model's first may be coarser than the picture.
        framing: how a picture is fitted to the input: "pad" or "stretch".
        encoder: a key of `models.pretrained.ORIGINS`.
        inputs, outputs: their names and channels, in order.
        bundled: whether weights/ holds `<name>.keras` and `<name>.tflite`.
        head_only: whether it holds, in their place, just what was trained: see `models.heads`.
        sharp: whether its maps are enlarged along the edges of small pictures too.
        recipe: the make target that trains it.
    """

    name: str
    summary: str
    builder: str
    framing: str
    encoder: str
    inputs: dict[str, int] = field(default_factory=lambda: {"image": 3})
    outputs: dict[str, int] = field(default_factory=lambda: {"logits": 1})
    bundled: bool = False
    head_only: bool = False
    sharp: bool = False
    recipe: str = ""

    @property
    def separates(self) -> bool:
        """Whether it keeps objects apart."""
        return "wholes" in self.outputs


_EDGE = Model(
    "lmnet-edge",
    "the main object of a picture; the default",
    "lmnet_tf.models.edge:edge",
    "stretch",
    "MobileNetV3-Large",
    outputs={"logits": 1, "side_classifier": 1, "presence": 1},
    bundled=True,
    recipe="train-edge",
)
_LMNET = Model(
    "lmnet",
    "checking the LMNet paper",
    "lmnet_tf.models.lmnet:lmnet",
    "pad",
    "MobileNetV2",
    bundled=True,
    recipe="train-lmnet",
)

PICK = Model(
    "lmnet-pick",
    "tables and bins: each object apart",
    "lmnet_tf.models.pick:pick",
    "stretch",
    _EDGE.encoder,
    inputs={"image": 3, "relief": 5},
    outputs={"logits": 2, "wholes": 5},
    bundled=True,
    recipe="train-pick",
)


def _ablation(name: str, function: str, summary: str) -> Model:
    builder = f"lmnet_tf.models.lmnet:{function}"
    return Model(name, summary, builder, _LMNET.framing, _LMNET.encoder, recipe="ablations")


MODELS = {
    model.name: model
    for model in (
        _EDGE,
        replace(_EDGE, name="lmnet-nano", summary="the same on small boards", recipe="train-nano"),
        replace(
            _EDGE,
            name="lmnet-edge-ungated",
            summary="that without its gate, for the first two stages of training",
            builder="lmnet_tf.models.edge:ungated",
            outputs={"logits": 1, "side_classifier": 1},
            bundled=False,
        ),
        replace(
            _EDGE,
            name="lmnet-large",
            summary="the best mask, and teaching the others",
            builder="lmnet_tf.models.large:large",
            encoder="DINOv2-small",
            recipe="train-large",
            head_only=True,
            sharp=True,
        ),
        PICK,
        _LMNET,
        _ablation("lmnet-bs", "baseline", "its baseline"),
        _ablation("lmnet-msc", "with_contrast", "the baseline with the contrast module"),
        _ablation("lmnet-1x1", "pointwise_contrast", "1x1 reductions in the contrast module"),
        _ablation("lmnet-1x1-refine", "pointwise_refinement", "1x1 reductions in the refinement"),
        _ablation("lmnet-gma", "with_gma", "a GMA block before the refinement"),
        Model(
            "gma",
            "checking the GMA paper",
            "lmnet_tf.models.gma:gma_network",
            "stretch",
            "ResNet-50",
            recipe="train-gma",
        ),
    )
}
DEFAULT_MODEL = _EDGE.name
BUNDLED = tuple(name for name, model in MODELS.items() if model.bundled)
SELF_CONTAINED = tuple(name for name in BUNDLED if not MODELS[name].head_only)


def record(name: str) -> Model:
    if name not in MODELS:
        raise LMNetError(f"no architecture is named {name!r}; choose from {', '.join(MODELS)}")
    return MODELS[name]
