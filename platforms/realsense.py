"""Prints the first grasp of each frame of an Intel RealSense. Needs pip install pyrealsense2."""

from collections.abc import Iterator

import numpy as np
import pyrealsense2 as rs

from lmnet_tf import Detector, Frame


def frames() -> Iterator[Frame]:
    pipeline, config, align = rs.pipeline(), rs.config(), rs.align(rs.stream.color)
    config.enable_stream(rs.stream.color, 640, 480, rs.format.rgb8, 30)
    config.enable_stream(rs.stream.depth, rs.format.z16, 30)
    pipeline.start(config)
    try:
        while True:
            both = align.process(pipeline.wait_for_frames())
            colour, depth = both.get_color_frame(), both.get_depth_frame()
            lens = colour.profile.as_video_stream_profile().intrinsics
            frame = Frame(np.asarray(colour.get_data()), seconds=both.get_timestamp() / 1000)
            camera = lens.fx, lens.fy, lens.ppx, lens.ppy
            yield frame.with_depth(np.asarray(depth.get_data()), camera, depth.get_units())
    finally:
        pipeline.stop()


if __name__ == "__main__":
    for found in Detector("lmnet-pick").stream(frames()):
        for one in found.objects()[:1]:
            print(one.id, one.grasp)
