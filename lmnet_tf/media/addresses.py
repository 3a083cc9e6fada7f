"""Tells cameras and streams from files, and names them without their passwords."""

import os
import re

_SCHEME = re.compile(r"\s*([a-z][a-z0-9+.-]+):/+", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", re.IGNORECASE)


def is_address(source: str) -> bool:
    return "://" in source or bool(_SCHEME.match(source) and not os.path.exists(source))


def is_camera(source: str) -> bool:
    """Whether `source` is a camera's number or device."""
    return source.startswith("/dev/v") or (source.isdecimal() and not os.path.exists(source))


def is_pipeline(source: str) -> bool:
    """Whether `source` describes a GStreamer pipeline."""
    return " ! " in source and not os.path.exists(source)


def is_live(source: str) -> bool:
    return is_address(source) or is_camera(source) or is_pipeline(source)


def label(source: str) -> str:
    """The source as it may be shown: of an address, no more than scheme, host and port."""
    if is_pipeline(source):  # Its properties can hold passwords.
        return " ".join([*re.findall(r"^\s*(\w+) ", source), "pipeline"])
    if not is_address(source):
        return source
    scheme = _SCHEME.match(source)
    if not scheme:
        return "the stream"
    authority, *rest = re.split(r"[/?#]", source[scheme.end() :], maxsplit=1)
    host = authority.rpartition("@")[2]
    # After a password with a slash in it, what looks like the host is a part of that password.
    hidden = any(
        "@" in part and not re.search(r"(^|[/?&;])\w+=[^@=]*@[^/@]*$", part) for part in rest
    )
    return f"{scheme[1]}://{host if _HOST_AND_PORT.fullmatch(host) and not hidden else '...'}"
