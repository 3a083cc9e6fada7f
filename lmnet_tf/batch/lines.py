"""objects.jsonl. It only ever holds whole lines, and loses none that a run does not make again."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from lmnet_tf.files import replacing, scratch

OBJECTS_FILE = "objects.jsonl"

Record = dict[str, Any]

_EARLIEST_UNIX_TIME = 1e9


def _parsed(line: bytes) -> Record:
    """Nothing, for a line that is not ours."""
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    ours = isinstance(record, dict) and {"source", "width", "height", "objects"} <= record.keys()
    return record if ours else {}


def holds_objects(path: Path) -> bool:
    """Whether `path` is absent, empty or ours."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        first = file.readline()
    return not first or bool(_parsed(first))


def _is_live(record: Record) -> bool:
    return "recording" in record or record.get("seconds", 0) > _EARLIEST_UNIX_TIME


def _append(file: BinaryIO, line: bytes) -> None:
    written = 0
    try:
        while written < len(line):
            written += file.write(line[written:])
    except OSError:
        if written and file.seekable():
            file.truncate(file.tell() - written)
        raise


class ObjectLines:
    """Appends to `path`, or to standard output.

    Attributes:
        whole: the sources that this run has done to their end.
        succeeded: whether it has done all its inputs.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.whole: set[str] = set()
        self.succeeded = False

    def write(self, record: Record) -> None:
        line = (json.dumps(record, separators=(",", ":")) + "\n").encode()
        # Opened each time, because other runs may append to the file, or replace it.
        with open(self._path or sys.stdout.fileno(), "ab", 0, closefd=bool(self._path)) as file:
            _append(file, line)


def _merge(path: Path, new: Path, run: ObjectLines) -> None:
    """Live lines always stay. After a failure, so do those of every source that is not `whole`."""
    kept = set()
    with replacing(path) as draft, draft.open("wb") as merged, path.open("rb") as earlier:
        for line in earlier:
            record = _parsed(line)
            source = record.get("source")
            if record and (_is_live(record) or not (run.succeeded or source in run.whole)):
                merged.write(line.rstrip(b"\r\n") + b"\n")
                kept.add(source)
        with new.open("rb") as lines:
            merged.writelines(line for line in lines if _parsed(line).get("source") not in kept)
        shutil.copyfileobj(earlier, merged)  # What a camera has added meanwhile.


def _end_last_line(path: Path) -> None:
    """A power cut can leave half of one."""
    with path.open("rb+") as file:
        file.seek(-1, os.SEEK_END)
        if file.read() != b"\n":
            file.write(b"\n")


@contextmanager
def object_lines(path: Path | None, live: bool) -> Iterator[ObjectLines]:
    """A live run adds to an earlier file. Any other takes its place at the end: see `_merge`."""
    earlier = path is not None and path.is_file() and path.stat().st_size > 0
    with ExitStack() as stack:
        if path and earlier and not live:
            new = stack.enter_context(scratch(path.parent))
            new.touch()
            lines = ObjectLines(new)
            stack.callback(_merge, path, new, lines)
        else:
            if path and earlier:
                _end_last_line(path)
            lines = ObjectLines(path)
        yield lines
