"""Programs that run side by side, each with a log, and that end together."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

import psutil

from airflow_provider_nilus.model.errors import PassingError

T = TypeVar("T")

_STOP_SECONDS = 5


class Processes:
    def __init__(self, home: Path) -> None:
        self.home = home.resolve()
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.log(name).parent.mkdir(exist_ok=True)
        with self.log(name).open("wb") as log:
            self.running[name] = subprocess.Popen(
                command,
                env=environment,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop them
            )

    def finish(self, name: str) -> None:
        """Wait for a program that ends by itself. Raises if it fails."""
        if self.running[name].wait():
            raise self._failure(name)
        del self.running[name]

    def wait_for(self, what: str, probe: Callable[[], T | None], seconds: float = 300) -> T:
        """Poll until `probe` returns something true. Fails at once if a program has died."""
        deadline = time.monotonic() + seconds
        while not (found := probe()):
            self.check_alive()
            if time.monotonic() > deadline:
                raise PassingError(
                    f"gave up waiting for {what} after {seconds:.0f} s; "
                    f"the logs are in {self.home / 'logs'}"
                )
            time.sleep(0.5)
        return found

    def check_alive(self) -> None:
        for name, process in self.running.items():
            if process.poll() is not None:
                raise self._failure(name)

    def stop(self) -> None:
        # The first goes last: a task that is ending needs the API server.
        with ExitStack() as stack:
            for process in self.running.values():
                stack.callback(_end, process)
            self.running = {}

    def log(self, name: str) -> Path:
        return self.home / "logs" / f"{name}.log"

    def _failure(self, name: str) -> PassingError:
        ending = self.log(name).read_text(errors="replace").splitlines()[-10:]
        return PassingError("\n".join([f"Airflow's {name} stopped; see {self.log(name)}", *ending]))


def _end(process: subprocess.Popen[bytes]) -> None:
    """End a component and its descendants, and no other process."""
    descendants = []
    try:
        if process.poll() is None:
            descendants = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
    finally:  # a second Ctrl-C cuts the wait short
        for descendant in descendants:  # a task has a process group of its own
            with suppress(psutil.NoSuchProcess):  # psutil also notices an id that was reused
                descendant.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
