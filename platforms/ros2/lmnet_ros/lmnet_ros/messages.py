"""A detection as ROS messages, each with the header of its frame."""

import json
from array import array

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseArray, Quaternion
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import Pixels


def _image(pixels: Pixels, encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    message = Image(header=header, height=height, width=width, encoding=encoding)
    message.step, message.data = pixels[0].nbytes, array("B", pixels.tobytes())
    return message


def labels(found: Detection, header: Header) -> Image:
    return _image(found.labels().astype(np.dtype("<u2")), "mono16", header)


def overlay(found: Detection, header: Header) -> Image:
    return _image(found.overlay(), "rgb8", header)


def grasps(found: Detection, header: Header) -> PoseArray:
    poses, camera = [], found.picture.camera
    for one in found.objects():
        if one.grasp and camera:
            position = Point(**dict(zip("xyz", one.grasp.point, strict=True)))
            turn = Quaternion(**dict(zip("xyzw", one.grasp.orientation(camera), strict=True)))
            poses.append(Pose(position=position, orientation=turn))
    return PoseArray(header=header, poses=poses)


def objects(found: Detection, header: Header) -> String:
    stamp = {"sec": header.stamp.sec, "nanosec": header.stamp.nanosec}
    record = {
        "header": {"stamp": stamp, "frame_id": header.frame_id},
        "width": found.picture.size[1],
        "height": found.picture.size[0],
        "objects": [one.as_dict() for one in found.objects()],
    }
    return String(data=json.dumps(record, separators=(",", ":")))
