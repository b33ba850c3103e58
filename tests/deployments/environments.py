"""New Python environments outside the checkout, and commands that run in them."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from uv import find_uv_bin

CHECKOUT = Path(__file__).parents[2]
PINNED = ["--constraint", CHECKOUT / "constraints.txt"]
_NO_COMPILER = ["--only-binary=:all:"]  # as in the slim image
_OURS_FROM_SOURCE = ["--no-binary=airflow-provider-nilus"]
_FRESH = ["--reinstall-package=airflow-provider-nilus"]  # or uv reuses its build of the checkout


def run(*command, **options):
    """The command's output. A failure shows all that it printed."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def uv(*arguments):
    return run(find_uv_bin(), "--no-config", *arguments)


@contextmanager
def new_environment(folder, *install):
    """Yields the variables of a shell in which it is active, and that knows no other Airflow."""
    prefix = folder / "environment"
    uv("venv", "--python", sys.executable, prefix)
    try:
        ours = [] if str(install[-1]).endswith(".whl") else _OURS_FROM_SOURCE
        uv("pip", "install", "--python", prefix, *_NO_COMPILER, *ours, *_FRESH, *install)
        theirs = ("AIRFLOW", "_AIRFLOW", "PYTHON", "VIRTUAL_ENV")
        shell = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        yield shell | {"PATH": f"{prefix / 'bin'}{os.pathsep}{shell['PATH']}"}
    finally:
        shutil.rmtree(prefix)  # pytest keeps its folders, and each of these is about 1 GB
