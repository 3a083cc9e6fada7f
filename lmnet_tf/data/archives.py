"""Downloading and unpacking data sets, and finding their folders."""

import hashlib
import sys
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import claimed, replacing, scratch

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


def download(address: str, path: Path, by_hand: Path, sha256: str | None) -> Path:
    """Fetches `address` to `path`, once. A failure says how to put the file in `by_hand`.

    A file with no known hash must be a ZIP file, whose members have checksums of their own.
    """
    if path.is_file():
        return path
    import pooch

    pooch.get_logger().setLevel("WARNING")
    fetch = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=60)
    with claimed(path.parent), scratch(path.parent) as folder:
        try:
            got = Path(pooch.retrieve(address, sha256, path.name, folder, downloader=fetch))
            if sha256 is None and not zipfile.is_zipfile(got):
                raise ValueError("the server sent something else, or only a part")
        except (OSError, ValueError) as error:
            cause = str(error).partition(" Deleted download")[0]
            raise LMNetError(
                f"could not download {address} ({cause}); get {path.name} and put it in "
                f"{by_hand}, or point --data_dir at your copy"
            ) from None
        got.replace(path)
    return path


def unpack(archives: Sequence[Path], parent: Path, title: str) -> Path:
    """Unpacks ZIP files, and ZIP files within them, into one new folder below `parent`, once."""
    folder = parent / f"{title}-{fingerprint(archives)}"
    with claimed(parent):
        if not folder.is_dir():
            with replacing(folder) as draft:
                draft.mkdir()
                for archive in archives:
                    _unzip(archive, draft)
                for inner in list(draft.glob("*.zip")):
                    _unzip(inner, draft)
    return folder


def _unzip(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise LMNetError(f"{archive} is damaged ({error}); delete it and get it again") from None
