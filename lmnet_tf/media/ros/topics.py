"""Chooses among a bag's topics, by their first messages."""

import re
import warnings
from collections.abc import Mapping, Sequence

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.ros import images
from lmnet_tf.media.ros.images import Message

NO_TOPIC = "none"

Firsts = Mapping[str, Message]  # By topic.


def _is_depth(topic: str, message: Message) -> bool:
    encoding = images.encoding_of(message)
    if "compressedDepth" in getattr(message, "format", ""):
        return True
    if encoding == "mono16":
        return "depth" in topic
    return encoding in images.DEPTH_ENCODINGS and not re.search(r"\bir\b|infra|thermal", topic)


def _is_grey(message: Message) -> bool:
    return images.encoding_of(message) in ("mono8", "8UC1", *images.DEPTH_ENCODINGS)


def _one(topics: Sequence[str], kind: str, option: str) -> str:
    """A topic's compressed form does not count beside it."""
    topics = [topic for topic in topics if topic.rpartition("/")[0] not in topics]
    if len(topics) != 1:
        raise LMNetError(f"has several {kind} topics; give one as {option}: {', '.join(topics)}")
    return topics[0]


def _named(topic: str, firsts: Firsts) -> str:
    for name in firsts:
        if name.lstrip("/") == topic.lstrip("/"):
            return name
    raise LMNetError(f"has no images on {topic}; it has {', '.join(firsts)}")


def colour_topic(firsts: Firsts, given: str) -> str:
    if given:
        return _named(given, firsts)
    topics = [topic for topic, message in firsts.items() if not _is_depth(topic, message)]
    if not topics:
        raise LMNetError(f"has no colour topic, only {', '.join(firsts)}")
    return _one([t for t in topics if not _is_grey(firsts[t])] or topics, "colour", "--topic")


def _frame_id(message: Message) -> str:
    return str(message.header.frame_id).lstrip("/")


def _says_aligned(topic: str, colour: str) -> bool:
    """Whether its name says so, below the same camera's."""
    named = re.match(r"(.*/|)\w*(aligned|registered)", topic)
    return bool(named and colour.startswith(named[1]))


def depth_topic(firsts: Firsts, colour: str, given: str) -> str | None:
    """Aligned depth is in the colour camera's frame, and of its size."""
    if given:
        return None if given == NO_TOPIC else _named(given, firsts)
    topics = [t for t, message in firsts.items() if t != colour and _is_depth(t, message)]
    size = images.colour(firsts[colour]).shape[:2]
    sized = [topic for topic in topics if images.depth(firsts[topic]).shape[:2] == size]
    aligned = [topic for topic in sized if _frame_id(firsts[topic]) == _frame_id(firsts[colour])]
    if named := [topic for topic in aligned or sized if _says_aligned(topic, colour)]:
        aligned = named
    if aligned:
        return _one(aligned, "depth", "--depth_topic")
    if topics:
        warnings.warn(
            f"no grasps: {', '.join(topics)} is not aligned to {colour}, by its size or frame_id; "
            "record aligned depth, or give --depth_topic if it is",
            stacklevel=2,
        )
    return None


def _namespace(topic: str) -> str:
    return topic[: topic.rfind("/") + 1]


def info_topic(infos: Firsts, colour: str, first: Message) -> str | None:
    """Of those beside the colour topic or in its frame, the nearest by name."""
    fitting = [
        topic
        for topic, info in infos.items()
        if colour.startswith(_namespace(topic)) or _frame_id(info) == _frame_id(first)
    ]
    return max(
        fitting, key=lambda topic: (colour.startswith(_namespace(topic)), len(topic)), default=None
    )
