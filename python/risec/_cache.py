"""Entries on disk, by the hash of all that they depend on.

An entry appears by one rename, so readers never see a part of it and writers need no lock. It carries a digest
of its key and contents, so one that is damaged counts as missing, and is replaced.
"""

import contextlib
import hashlib
import os
import warnings
from pathlib import Path

from ._native import BUILD, VERSION

_MARK = b"risec cache, format 1\n"


def key(*parts: object) -> str:
    return hashlib.sha256(repr((VERSION, BUILD, parts)).encode()).hexdigest()


def directory() -> Path | None:
    """`None` if there is to be no cache."""
    if (chosen := os.environ.get("RISEC_CACHE_DIR")) is not None:
        return Path(chosen) if chosen else None
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "risec")


def read(key: str) -> bytes | None:
    folder = directory()
    try:
        entry = (folder / key).read_bytes() if folder else b""
    except OSError:
        return None
    contents = entry[len(_header(key, b"")) :]
    return contents if entry.startswith(_header(key, contents)) else None


def write(key: str, contents: bytes) -> None:
    if (folder := directory()) is None:
        return
    partial = folder / f"{key}.{os.urandom(8).hex()}.part"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial.write_bytes(_header(key, contents) + contents)
        partial.replace(folder / key)
    except OSError as error:
        warnings.warn(
            f"risec cannot write its cache in {folder}: {error.strerror}", RuntimeWarning, stacklevel=1
        )
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _header(key: str, contents: bytes) -> bytes:
    return _MARK + hashlib.sha256(key.encode() + contents).digest()
