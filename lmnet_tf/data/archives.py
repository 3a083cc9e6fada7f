"""Downloading and unpacking data sets, and finding their folders."""

import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import replacing

_OURS = ("__MACOSX", "unpacked", "prepared")
_DEEPEST = 3


def fingerprint(paths: Iterable[Path]) -> str:
    """A short text that changes when one of the files is edited, moved, added or removed."""
    digest = hashlib.sha256()
    for path in paths:
        status = path.stat()
        stamp = str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
        digest.update(ascii(stamp).encode())
    return digest.hexdigest()[:16]


def find_folder(root: Path, ending: str) -> Path | None:
    """The folder of PNG files nearest to `root` whose path ends in `ending`."""
    level = [root] if root.is_dir() else []
    if level and root.resolve().match(ending) and any(root.glob("*.png")):
        return root.resolve()
    for _ in range(_DEEPEST + 1):
        for folder in level:
            if any((folder / ending).glob("*.png")):
                return folder / ending
        level = [
            c for f in level for c in sorted(f.glob("*/")) if c.is_dir() and c.name not in _OURS
        ]
    return None


def download(address: str, path: Path, by_hand: Path) -> Path:
    """Fetches `address` to `path`, once. A failure says how to put the file in `by_hand`."""
    if path.is_file():
        return path
    from http.client import HTTPException
    from urllib.request import urlopen

    from tqdm import tqdm

    try:
        with (
            replacing(path) as draft,
            urlopen(address, timeout=60) as reply,
            draft.open("wb") as file,
        ):
            length = int(reply.headers.get("Content-Length", 0))
            with tqdm.wrapattr(
                file, "write", total=length, desc=path.name, disable=None
            ) as counted:
                shutil.copyfileobj(reply, counted)
            if file.tell() < length or reply.headers.get_content_type() == "text/html":
                raise OSError("the server sent something else, or only a part")
    except (OSError, HTTPException) as error:
        raise LMNetError(
            f"could not download {address} ({error}); get {path.name} and put it in {by_hand}, "
            "or point --data_dir at your copy"
        ) from None
    return path


def unpack(archives: Sequence[Path], parent: Path, title: str) -> Path:
    """Unpacks ZIP files, and ZIP files within them, into one new folder below `parent`, once."""
    folder = parent / f"{title}-{fingerprint(archives)}"
    if folder.is_dir():
        return folder
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        draft = Path(scratch, "files")
        draft.mkdir()
        for archive in archives:
            _unzip(archive, draft)
        for inner in list(draft.glob("*.zip")):
            _unzip(inner, draft)
        draft.rename(folder)
    return folder


def _unzip(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
    except zipfile.BadZipFile as error:
        raise LMNetError(f"{archive} is damaged ({error}); delete it and get it again") from None
