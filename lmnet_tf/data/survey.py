"""Decides, once for a user's set, what its masks' values mean and which way up they are."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lmnet_tf.data.pairs import Pair
from lmnet_tf.errors import LMNetError
from lmnet_tf.media.mask_values import MEANINGS, Evidence, meaning_of
from lmnet_tf.media.masks import read_levels
from lmnet_tf.media.orientation import UPRIGHT, swaps_sides
from lmnet_tf.media.pictures import stored_as
from lmnet_tf.parallel import default_threads, ordered_map

_TURNS = {
    "upright": "are drawn on the upright pictures",
    "stored": "ignore their pictures' EXIF turn, and are turned with them",
}


def _evidence(pair: Pair) -> Evidence:
    try:
        levels, open_to_doubt = read_levels(pair.mask)
    except LMNetError:  # Unreadable files are reported together, later.
        return Evidence()
    return Evidence.of(levels) if open_to_doubt else Evidence()


def _turn(pair: Pair) -> tuple[int, str | None]:
    """The turn that the mask may have ignored, and what its shape shows: a key of `_TURNS`."""
    if pair.image == pair.mask:
        return UPRIGHT, None
    try:
        size, orientation = stored_as(pair.image)
        mask_size, own = stored_as(pair.mask) if orientation != UPRIGHT else (size, UPRIGHT)
    except LMNetError:
        return UPRIGHT, None
    if own != UPRIGHT:
        return UPRIGHT, None
    telling = swaps_sides(orientation) and size[0] != size[1]
    return orientation, {size: "stored", size[::-1]: "upright"}.get(mask_size) if telling else None


def _way_up(pairs: Sequence[Pair], turns: Sequence[tuple[int, str | None]]) -> str:
    examples = {
        shows: p.mask for p, (turn, shows) in zip(pairs, turns, strict=True) if turn != UPRIGHT
    }
    shown = [way for way in _TURNS if way in examples]
    if len(shown) == 1:
        return shown[0]
    if shown:
        raise LMNetError(
            f"{examples['stored']} ignores its picture's EXIF turn, but {examples['upright']} "
            "follows it; mend those that --mask_turn=upright or --mask_turn=stored then names"
        )
    raise LMNetError(
        f"{examples[None]}: its picture has an EXIF turn, and no mask's shape shows whether masks "
        "follow that; give --mask_turn=upright if they do, or --mask_turn=stored"
    )


def survey(pairs: Sequence[Pair], folder: Path, values: str, turn: str) -> list[Pair]:
    """`pairs`, each told how to read its mask. What is "auto" is worked out, and all is printed."""
    if values == "auto":
        seen = sum(ordered_map(_evidence, pairs, default_threads()), Evidence())
        values = meaning_of(seen, folder)
    lines = [f"masks: {MEANINGS[values].text} (--mask_values={values})"]
    turns = list(ordered_map(_turn, pairs, default_threads()))
    if any(orientation != UPRIGHT for orientation, _ in turns):
        turn = _way_up(pairs, turns) if turn == "auto" else turn
        lines.append(f"masks {_TURNS[turn]} (--mask_turn={turn})")
    print(*lines, "", sep="\n", flush=True)
    return [
        replace(pair, meaning=values, orientation=orientation if turn == "stored" else UPRIGHT)
        for pair, (orientation, _) in zip(pairs, turns, strict=True)
    ]
