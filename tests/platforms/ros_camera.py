"""Starts the built node, plays a camera to it over DDS, and writes down what came back.

Usage: ros_camera.py INSTALL SECONDS REPORT. test_ros.py runs it in a network of its own.
"""

import json
import signal
import subprocess
import sys
import threading
import time
from array import array
from collections import defaultdict
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseArray
from rclpy.qos import qos_profile_sensor_data as sensor
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String

from lmnet_tf.media.samples import sample_bin

install, seconds, report = Path(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3])
program = install / "lmnet_ros/lib/lmnet_ros/node"
child = subprocess.Popen([program, "--ros-args", "-p", "depth_topic:=depth"])
rclpy.init()
node, scene, heard = rclpy.create_node("camera"), sample_bin(), defaultdict(dict)
colours, depths = (node.create_publisher(Image, name, sensor) for name in ("image_raw", "depth"))
infos = node.create_publisher(CameraInfo, "camera_info", sensor)


def listen(kind, name):
    def hear(message):
        if kind is String:
            message = json.loads(message.data)
            stamp = message["header"]["stamp"].values()
        else:
            stamp = message.header.stamp.sec, message.header.stamp.nanosec
        heard[name][tuple(stamp)] = time.time(), message

    node.create_subscription(kind, f"/lmnet/{name}", hear, 10)


def image(pixels, encoding):
    message = Image(height=480, width=640, encoding=encoding, step=pixels[0].nbytes)
    message.data = array("B", pixels.tobytes())
    return message


def play(colour, depth, seconds):
    """The stamps that were sent, 30 a second."""
    fx, fy, cx, cy = scene.camera
    info = CameraInfo(height=480, width=640, k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0])
    stamps, start = [], time.monotonic()
    for index in range(round(30 * seconds)):
        time.sleep(max(0, start + index / 30 - time.monotonic()))
        header = Header(stamp=node.get_clock().now().to_msg(), frame_id="optical")
        stamps.append((header.stamp.sec, header.stamp.nanosec))
        for publisher, message in ((infos, info), (colours, colour), (depths, depth)):
            message.header = header
            publisher.publish(message)
    time.sleep(0.3)
    return stamps


def last(name, stamps):
    return [heard[name][stamp][1] for stamp in stamps if stamp in heard[name]][-1]


def megabytes():
    status = Path(f"/proc/{child.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024e-6


spinning = threading.Thread(target=rclpy.spin, args=[node])
try:
    listen(PoseArray, "grasps")
    listen(String, "objects")
    spinning.start()
    full = image(scene.rgb[..., ::-1], "8UC3"), image(scene.depth.values, "16UC1")
    for _ in range(60):
        if play(*full, 0.5) and heard["grasps"] and heard["objects"]:
            break
    play(*full, 2)
    early, stamps = megabytes(), play(*full, seconds)
    delays = [heard["grasps"][s][0] - s[0] - s[1] / 1e9 for s in stamps if s in heard["grasps"]]
    result = {
        "seconds": seconds,
        "sent": len(stamps),
        "answered": len(delays),
        "delay_ms": (1000 * np.percentile(delays, (50, 99))).tolist(),
        "megabytes": [early, megabytes()],
        "objects": last("objects", stamps),
        "frame_id": last("grasps", stamps).header.frame_id,
        "points": [
            [p.position.x, p.position.y, p.position.z] for p in last("grasps", stamps).poses
        ],
    }

    play(image(scene.rgb[:9], "rgb8"), full[1], 0.3)
    stamps = play(image(0 * scene.rgb, "rgb8"), image(np.ones((480, 640), "f4"), "32FC1"), 1)
    result["empty"] = last("objects", stamps)["objects"], list(last("grasps", stamps).poses)

    listen(Image, "labels")
    listen(Image, "overlay")
    stamps = play(*full, 3)
    result["labels"] = int(np.frombuffer(last("labels", stamps).data, "<u2").max())
    result["overlay"] = last("overlay", stamps).encoding, len(last("overlay", stamps).data)
finally:
    child.send_signal(signal.SIGINT)
    rclpy.shutdown()
    status = child.wait(20)
report.write_text(json.dumps(result | {"status": status}))
