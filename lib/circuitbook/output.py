"""Write files whole or not at all, and never over others unasked."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path


def check_free(paths: Iterable[Path], advice: str, overwrite: bool = False) -> None:
    """Refuse now, before any long work, what `write_whole` could not or must not write."""
    for path in paths:
        if path.exists() and not (overwrite and path.is_file()):
            raise FileExistsError(f"{path} exists already. {advice}")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(f"cannot write in {folder} ({error.strerror}).") from error


def write_whole(files: Mapping[Path, bytes], overwrite: bool = False) -> None:
    """Write every file under a temporary name, and only then give each its own."""
    partial = {path: path.with_name(f".{uuid.uuid4().hex}.partial") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial[path].open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        check_free(files, "It appeared while this command ran.", overwrite)
        for path in files:
            partial[path].replace(path)
    finally:
        for temporary in partial.values():
            temporary.unlink(missing_ok=True)
