"""The real node over real DDS (make test-ros)."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import ROOT

from lmnet_tf import Detector
from lmnet_tf.media.samples import sample_bin

ROS = ROOT / os.environ.get("ROS_ENV", "build/ros")

pytestmark = pytest.mark.ros

# A network of its own, so that DDS talks to nobody else.
ALONE = (
    "unshare",
    "-rn",
    "sh",
    "-c",
    'ip link set lo up && . "$0/setup.sh" && exec "$@"',
    ROS / "install",
)


def test_the_node_answers_a_camera_and_survives_bad_messages(capsys):
    environment = {
        **os.environ,
        "FASTDDS_BUILTIN_TRANSPORTS": "DEFAULT?sockets_size=8MB",
        "ROS_LOG_DIR": ROS / "log",
    }
    camera = ROS / "venv/bin/python", ROOT / "tests/platforms/ros_camera.py", ROS / "install"
    line = *ALONE, *camera, os.environ.get("ROS_SECONDS", "60"), ROS / "report.json"
    result = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    report, wanted = (
        json.loads((ROS / "report.json").read_text()),
        Detector("lmnet-pick")(sample_bin()).objects(),
    )
    with capsys.disabled():
        print(
            "\n{answered} of {sent} frames answered; delay {delay_ms[0]:.1f} ms, and "
            "{delay_ms[1]:.1f} at the 99th percentile; "
            "{megabytes[0]:.0f} MB, then {megabytes[1]:.0f}".format(**report)
        )
    assert report["points"] == [pytest.approx(one.grasp.point, abs=1e-3) for one in wanted]
    assert [one["id"] for one in report["objects"]["objects"]] == list(range(1, len(wanted) + 1))
    assert report["frame_id"] == report["objects"]["header"]["frame_id"] == "optical"
    assert report["empty"] == [[], []] and "are no 640x480 rgb8 image" in result.stderr
    assert report["labels"] == len(wanted) and report["overlay"] == ["rgb8", 640 * 480 * 3]
    assert report["status"] == 0


def test_the_launch_file_passes_every_parameter():
    launch = ElementTree.parse(ROS / "install/lmnet_ros/share/lmnet_ros/launch/lmnet.launch.xml")
    code = "from lmnet_ros.node import PARAMETERS as p; [print(k, p[k], sep='=') for k in p]"
    declared = subprocess.check_output([*ALONE, ROS / "venv/bin/python", "-c", code], text=True)
    assert [
        f"{a.get('name')}={a.get('default')}" for a in launch.iter("arg")
    ] == declared.splitlines()
    assert all(p.get("value") == f"$(var {p.get('name')})" for p in launch.iter("param"))
    assert len(list(launch.iter("param"))) == len(declared.splitlines())
