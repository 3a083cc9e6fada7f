"""Publishes the objects and grasps of a camera's newest frame."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import rclpy
from geometry_msgs.msg import PoseArray
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String

from lmnet_ros import messages
from lmnet_tf import Detector, Frame, LMNetError
from lmnet_tf.media.ros.images import Message
from lmnet_tf.media.ros.pairing import Pairing, Shot
from lmnet_tf.media.ros.topics import NO_TOPIC

PARAMETERS = {
    "model": "lmnet-pick",
    "image_topic": "image_raw",
    "depth_topic": NO_TOPIC,
    "camera_info_topic": "camera_info",
    "region": [0, 0, 0, 0],
    "depth_scale": 0.0,
    "threads": 1,
}
_OUTPUTS = (
    ("~/grasps", PoseArray, messages.grasps),
    ("~/objects", String, messages.objects),
    ("~/labels", Image, messages.labels),
    ("~/overlay", Image, messages.overlay),
)
_PATIENCE = 6  # Frames for which a picture waits for its depth.
_QUIET_SECONDS = 5.0  # Between two complaints of one kind.


class Lmnet(Node):
    """Callbacks only pair messages. `work`, on another thread, decodes and answers the newest."""

    def __init__(self) -> None:
        super().__init__("lmnet")
        self._given = given = {n: self.declare_parameter(n, v).value for n, v in PARAMETERS.items()}
        self._detector = Detector(given["model"], given["threads"])
        self._with_depth = given["depth_topic"] not in ("", NO_TOPIC)
        self._pairing = pairing = Pairing(_PATIENCE if self._with_depth else 0)
        self._newest: deque[Shot] = deque(maxlen=1)
        self._changed, self._stopping = threading.Condition(), False
        self._outputs = [
            (self.create_publisher(kind, name, 1), make) for name, kind, make in _OUTPUTS
        ]
        self._subscribe(given["image_topic"], pairing.add_colour)
        if self._with_depth:
            self._subscribe(given["depth_topic"], pairing.add_depth)
            keep = partial(setattr, pairing, "info")
            self.create_subscription(
                CameraInfo, given["camera_info_topic"], keep, qos_profile_sensor_data
            )

    def _subscribe(self, topic: str, add: Callable[[Message], None]) -> None:
        def receive(message: Message) -> None:
            add(message)
            with self._changed:
                self._newest.extend(self._pairing.shots())
                self._changed.notify()

        kind = CompressedImage if topic.endswith(("/compressed", "/compressedDepth")) else Image
        self.create_subscription(kind, topic, receive, qos_profile_sensor_data)

    def _frames(self) -> Iterator[Frame]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._newest or self._stopping)
                if self._stopping:
                    return
                shot = self._newest.pop()
            try:
                frame = shot.frame(
                    self._given["image_topic"], None, self._given["depth_scale"] or None
                )
            except LMNetError as error:
                self.get_logger().error(str(error), throttle_duration_sec=_QUIET_SECONDS)
                continue
            if self._with_depth and not frame.camera:
                lacking = "calibrated camera info" if frame.depth else "depth of its stamp"
                text = f"no grasps: an image came with no {lacking}"
                self.get_logger().warning(text, throttle_duration_sec=_QUIET_SECONDS)
            self._header = shot.colour.header
            yield frame

    def work(self) -> None:
        region = list(self._given["region"]) if any(self._given["region"]) else None
        while not self._stopping:
            try:
                for found in self._detector.stream(self._frames(), region=region):
                    for publisher, make in self._outputs:
                        if publisher.get_subscription_count():
                            publisher.publish(make(found, self._header))
            except Exception as error:  # The next frame may be good.
                if rclpy.ok():
                    self.get_logger().error(str(error), throttle_duration_sec=_QUIET_SECONDS)

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()


def main() -> None:
    rclpy.init()
    try:
        node = Lmnet()
    except LMNetError as error:
        sys.exit(f"error: {error}")
    worker = threading.Thread(target=node.work)
    worker.start()
    try:
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(node)
    finally:
        node.stop()
        worker.join()
