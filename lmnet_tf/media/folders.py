"""Finds the pictures, videos and bags in a folder. Whatever looks like one is listed."""

import re
from pathlib import Path
from typing import Literal

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import walk
from lmnet_tf.media.marks import is_result
from lmnet_tf.media.pictures import SUFFIXES, check_regular, decoding, is_heif, open_image

Medium = Literal["picture", "video", "bag"]

_VIDEO_SUFFIXES = frozenset(
    """.mp4 .m4v .mov .qt .avi .mkv .webm .mpg .mpeg .m2v .vob .mts .m2ts .wmv .asf .3gp .3g2 .flv
    .f4v .ogv .mxf .dv .y4m .ivf .nut .h264 .264 .h265 .265 .hevc .mjpeg .mjpg""".split()
)
_BAG_ENDINGS = ".bag", ".mcap", ".db3", ".mcap.zstd", ".db3.zstd"
# Some of the cameras' raw formats would pass for a TIFF of their thumbnail.
_UNREAD_SUFFIXES = frozenset(
    """.dng .cr2 .cr3 .nef .arw .orf .rw2 .raf .pef .srw .raw .yuv .jxl .jp2 .j2k .exr .hdr .pfm
    .tga .pcx .qoi .dds .ico .psd .xcf .svg .dcm""".split()
)


def _by_content(path: Path) -> Medium | None:
    with path.open("rb") as file:
        head = file.read(1024)
        if not re.search(rb"[\0-\10]", head):  # Text, such as labels or TypeScript.
            return None
        if is_heif(head):
            return "picture"
        try:
            with decoding(path):
                file.seek(0)
                open_image(file, path)
            return "picture"
        except LMNetError:
            from lmnet_tf.media.video import holds_video

            return "video" if path.suffix.lower() == ".ts" or holds_video(path) else None


def medium(path: Path) -> Medium | None:
    """What a file looks like: by its suffix, or else by its content. Unread formats are refused."""
    suffix = path.suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise LMNetError(f"{path}: {suffix} files are not read; save it as JPEG, PNG, TIFF or MP4")
    if path.name.lower().endswith(_BAG_ENDINGS):
        return "bag"
    if suffix in SUFFIXES or suffix in _VIDEO_SUFFIXES:
        return "picture" if suffix in SUFFIXES else "video"
    with decoding(path):
        return _by_content(path) if path.is_file() else None


def _whole_bags(found: list[tuple[Path, Medium]]) -> list[tuple[Path, Medium]]:
    """A ROS 2 bag is a folder, with its files listed in metadata.yaml."""

    def whole(path: Path, kind: Medium) -> Path:
        part = kind == "bag" and path.suffix.lower() != ".bag"
        return path.parent if part and (path.parent / "metadata.yaml").is_file() else path

    return list(dict.fromkeys((whole(path, kind), kind) for path, kind in found))


def _by_number(path: Path) -> list[int | str]:
    """So that frame 2 comes before frame 10."""
    parts = re.split(r"([0-9]+)", path.as_posix())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def media_files(source: Path) -> tuple[list[tuple[Path, Medium]], list[str]]:
    """The file, or the media below the folder, less our results; and a line for each refusal."""
    found, problems = [], list[str]()
    if not source.exists():
        return [], [f"{source}: no such file or folder; check the path"]
    is_folder = source.is_dir()
    unlisted: list[OSError] = []
    for path in (
        sorted(walk(source, None, unlisted.append), key=_by_number) if is_folder else [source]
    ):
        try:
            with decoding(path):
                if is_folder and is_result(path, path.relative_to(source)):
                    continue
                if kind := medium(path) or (None if is_folder else "picture"):
                    check_regular(path)
                    found.append((path, kind))
        except LMNetError as error:
            problems.append(str(error))
    problems += [f"{error.filename}: cannot be listed ({error.strerror})" for error in unlisted]
    if not found and not problems:
        problems.append(f"{source}: holds no pictures, videos or bags; check the path")
    return _whole_bags(found) if is_folder else found, problems
