"""Every command that only reads, in a process of its own, start-up included."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from airflow_provider_nilus.cli import app
from tests.support.pages import DAGS

_NILUS = Path(sys.executable).with_name("nilus")
_NOT_READING = {"run", "check", "demo", "ui", "publishing send"}
# Any other command is run with no argument.
_ARGUMENTS = {
    "validate": [["shop.yaml"]],
    "plan": [["shop.yaml"]],
    "explain": [["shop.yaml", "shop.marts.orders"]],
    "export": [[], ["--format", "openlineage"]],
    "search": [["{word}"]],
    "show": [["#{table_id}"]],
    "lineage": [["#{table_id}"]],
    "impact": [["#{table_id}"], ["--source", "#{service}", "--sql", "{migration}"]],
    "exposure": [[], ["{label}"]],
    "waste": [[], ["--columns"]],
    "source purge": [["#{service}", "--dry-run"]],
}


def _commands(group):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from (f"{name} {inner}" for inner in _commands(command))
        else:
            yield name


def report_commands(url, values):
    lines = [["--help"]] + [
        [*name.split(), *arguments]
        for name in _commands(typer.main.get_command(app))
        if name not in _NOT_READING
        for arguments in _ARGUMENTS.get(name, [[]])
    ]
    with tempfile.TemporaryDirectory() as home:
        migration = Path(home, "migration.sql")
        migration.write_text("ALTER TABLE {table} DROP COLUMN {column}".format(**values))
        environment = os.environ | {"AIRFLOW_HOME": home, "AIRFLOW__NILUS__CATALOG_URL": url}
        for line in lines:
            words = [word.format(migration=migration, **values) for word in line]
            started, used = time.perf_counter(), _children_cpu()
            done = subprocess.run(
                [_NILUS, *words],
                cwd=DAGS,
                env=environment,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            seconds, cpu = time.perf_counter() - started, _children_cpu() - used
            # A migration that breaks something exits with 1 too, but without an error.
            assert not (done.returncode and done.stderr), (words, done.stderr)
            print(f"  nilus {' '.join(line):58} {seconds:5.2f}  (CPU {cpu:4.2f})", flush=True)


def _children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
