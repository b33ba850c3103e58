"""Replace a file so that a reader sees all of the old one or all of the new."""

import fcntl
import json
import os
import re
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    """Among all threads and processes. The folder itself is the lock, so none is left behind."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def encoded_like(old: bytes, text: str) -> bytes:
    r"""With the encoding and the line ending of the file that it replaces.

    >>> encoded_like(b"a\r\nb", "c\nd\n")
    b'c\r\nd\r\n'
    """
    encoding = json.detect_encoding(old)
    ending = re.search(r"\r\n?|\n", old.decode(encoding, errors="replace"))
    return re.sub(r"\r\n?|\n", ending[0] if ending else "\n", text).encode(encoding)


def replace_file(path: Path, content: bytes, last_check: Callable[[], object]) -> None:
    """`last_check` may raise, once nothing is left to do but the rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # No importer takes a file with this ending for a DAG file.
    draft = path.with_name(f".nilus-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                _copy_access(path.stat(), file.fileno())
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        last_check()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, descriptor: int) -> None:
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(PermissionError):  # only root may give a file away
            os.fchown(descriptor, owner, group)
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
