"""Makes video files, and reads them back."""

import json
from fractions import Fraction

import av
import numpy as np


def film(path, frames, times=None, rate=10, codec="libx264", sound=0, change=None, **opening):
    """`frames` are RGB; `sound` is in seconds; `change` may alter the stream before it starts."""
    with av.open(f"file:{path}", "w", **opening) as container:
        stream = container.add_stream(codec, rate, {"preset": "veryfast"} if "264" in codec else {})
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt = {"mjpeg": "yuvj420p", "png": "rgba"}.get(codec, "yuv420p")
        tick = encoder.time_base = Fraction(1, 1000) if times else 1 / Fraction(rate)
        audio = container.add_stream("aac", 8000, layout="mono") if sound else None
        if change:
            change(stream)
        for index, pixels in enumerate(frames):
            layout = "rgba" if pixels.shape[2] == 4 else "rgb24"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), layout)
            frame.pts, frame.time_base = round(times[index] / tick) if times else index, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), "f4"), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode())
    return path


def probe(path):
    """The frames' times, their size, and the length in seconds."""
    with av.open(f"file:{path}") as container:
        assert container.streams.video[0].codec_context.name == "h264"
        frames = [(frame.time, (frame.height, frame.width)) for frame in container.decode(video=0)]
        return [time for time, _ in frames], frames[0][1], container.duration / 1e6


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
