"""A private PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from tests.support.machine import free_port, require


def server_programs():
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = Path(on_path) if on_path else debian[-1] if debian else None
    return (
        require(found, "PostgreSQL's server programs (initdb) are not installed").resolve().parent
    )


@contextmanager
def running_postgres():
    """Yields the server's URL, without a database."""
    with controlled_postgres() as server:
        yield server.url


@contextmanager
def controlled_postgres():
    """Yields that `url`, with `stop(mode)` and `start()`. Leave the server running."""
    programs, port = server_programs(), free_port()
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory(prefix="nilus-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=nilus", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off"
        start = partial(run, "pg_ctl", "start", "--wait", "--log=log", "-o", options)
        stop = partial(run, "pg_ctl", "stop", "--mode")
        start()
        try:
            yield SimpleNamespace(
                url=f"postgresql://nilus@127.0.0.1:{port}", start=start, stop=stop
            )
        finally:
            stop("immediate")
