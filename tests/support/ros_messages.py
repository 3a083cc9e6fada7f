"""ROS messages and bags, made with rosbags."""

import struct

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

ONE, TWO = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_JAZZY)
START = 1_700_000_000


def header(store, seconds, frame_id):
    stamp = store.types["builtin_interfaces/msg/Time"](
        *divmod(round(1e9 * seconds) + START * 10**9, 10**9)
    )
    return store.types["std_msgs/msg/Header"](*[0] * (store is ONE), stamp, frame_id)


def image(pixels, encoding, seconds=0, frame_id="colour", store=TWO, padding=0, big=False):
    stored = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big else "<"))
    rows = np.pad(stored.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), "edge")
    fields = *pixels.shape[:2], encoding, int(big), rows.shape[1], rows.ravel()
    return store.types["sensor_msgs/msg/Image"](header(store, seconds, frame_id), *fields)


def compressed(content, text, seconds=0, store=TWO):
    fields = header(store, seconds, "colour"), text, np.frombuffer(content, np.uint8)
    return store.types["sensor_msgs/msg/CompressedImage"](*fields)


def packed(pixels, suffix=".png"):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def info(camera, size, store=TWO, binning=0, roi=(0, 0, 0, 0), frame_id="colour"):
    fx, fy, cx, cy = camera
    k = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1.0])
    p = np.array([0.9 * fx, 0, cx, 0, 0, 0.9 * fy, cy, 0, 0, 0, 1.0, 0])
    window = store.types["sensor_msgs/msg/RegionOfInterest"](*roi, False)
    fields = *size, "plumb_bob", np.zeros(5), k, np.eye(3).ravel(), p, binning, binning, window
    return store.types["sensor_msgs/msg/CameraInfo"](header(store, 0, frame_id), *fields)


def rvl(values):
    """Wilson's code, a number at a time."""
    flat, numbers, place, previous = values.ravel().tolist(), [], 0, 0
    while place < len(flat):
        start = next((i for i in range(place, len(flat)) if flat[i]), len(flat))
        stop = next((i for i in range(start, len(flat)) if not flat[i]), len(flat))
        numbers += [start - place, stop - start]
        for value in flat[start:stop]:
            numbers.append(
                2 * (value - previous) if value >= previous else 2 * (previous - value) - 1
            )
            previous = value
        place = stop
    digits = ""
    for number in numbers:
        *low, high = f"{number:o}"[::-1]
        digits += "".join(f"{8 + int(digit):x}" for digit in low) + high
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", *values.shape[::-1], *words)


def write_bag(path, messages, kind="mcap"):
    """`messages` are pairs of a topic and a message, in the order of their arrival."""
    if kind == "ros1":
        writer, store, serialise = rosbag1.Writer(path), ONE, ONE.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer, store = rosbag2.Writer(path, version=9, storage_plugin=plugin), TWO
        serialise = TWO.serialize_cdr
    with writer:
        connections = {}
        for index, (topic, message) in enumerate(messages):
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, message.__msgtype__, typestore=store
                )
            content = serialise(message, message.__msgtype__)
            writer.write(connections[topic], START * 10**9 + index * 10**6, content)
    return path
