"""Which paths name a YAML file inside the folder, and nothing else."""

import os
import re
from pathlib import Path

from airflow_provider_nilus.model.errors import RefusedError
from airflow_provider_nilus.resource import SUFFIXES

_PART = re.compile(r"\w(?:[\w .-]*[\w-])?")
_MOST_BYTES = 200  # in a name
_MOST_PARTS = 10


def inside(root: Path, name: str) -> Path:
    """`root` has no link in it. The file and its folders need not exist."""
    parts = name.split("/")
    if len(parts) > _MOST_PARTS or not all(map(_is_plain, parts)):
        raise RefusedError(
            "the path must lead down from the folder, as team/crm.yaml does: up to "
            f'{_MOST_PARTS} names, each of letters, digits, "_", "-", "." and spaces, '
            "and starting with a letter or digit"
        )
    if not name.lower().endswith(SUFFIXES):
        raise RefusedError("the file's name must end in .yaml or .yml")
    path = root.joinpath(*parts)
    if os.path.realpath(path) != str(path):
        raise RefusedError("the path goes through a symbolic link; name the file itself")
    return path


def _is_plain(part: str) -> bool:
    return len(part.encode(errors="replace")) <= _MOST_BYTES and bool(_PART.fullmatch(part))
