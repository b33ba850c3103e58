"""Show what the demo's DAGs put in the catalog."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.services.export import export_tables

_MOST_READ = 5
# Each command, and what it reads from its standard input.
_QUESTIONS = {
    "tasks mart.customer_value": "",
    "changes --limit 5": "",
    "events --topic schema-changes --limit 5": "",
    "impact raw.customers.email": "",
    "impact --sql -": "ALTER TABLE raw.products DROP COLUMN category;",
    "waste": "",
    "exposure": "",
    "publishing status": "",
}

Record = dict[str, Any]


def print_summary(catalog_url: str) -> None:
    tables = {
        ".".join((table["database"], table["schema"], table["name"])): table
        for table in export_tables(catalog_url)
        if not table["dropped"]
    }
    columns = {
        f"{name}.{column['name']}": column
        for name, table in tables.items()
        for column in table["columns"]
    }
    reads = +Counter({name: table["reads"] for name, table in tables.items()})
    sections = {
        "Tables": _grid(
            ["Table", "Kind", "Rows", "Columns", "Profiled"], map(_table_row, tables.items())
        ),
        "Where a column comes from": _lineage(
            max(columns, key=lambda name: _depth(name, columns, ())), columns, ()
        ),
        "Personal data": _grid(["Table", "Columns"], _personal_data(tables)),
        "Most read": _grid(["Table", "Queries"], reads.most_common(_MOST_READ)),
    }
    console = Console()
    for title, section in sections.items():
        console.print(Text(f"\n{title}", style="bold"), section)


def print_answers(environment: Mapping[str, str]) -> None:
    """Run the commands that a user would try next."""
    for command, typed in _QUESTIONS.items():
        pipe = f"echo '{typed}' | " * bool(typed)
        Console().print(Text(f"\n$ {pipe}nilus {command}", style="bold"), soft_wrap=True)
        program = [sys.executable, "-P", "-m", "airflow_provider_nilus", *command.split()]
        subprocess.run(program, input=typed, text=True, env=environment, check=False)


def _table_row(entry: tuple[str, Record]) -> Sequence[object]:
    name, table = entry
    profiled = sum(column["profile"] is not None for column in table["columns"])
    return name, table["kind"], table["row_count"], len(table["columns"]), profiled or None


def _personal_data(tables: dict[str, Record]) -> Iterable[Sequence[object]]:
    for name, table in tables.items():
        if tagged := [f"{c['name']} ({c['pii']})" for c in table["columns"] if c["pii"]]:
            yield name, ", ".join(tagged)


def _sources(name: str, columns: dict[str, Record], path: tuple[str, ...]) -> list[str]:
    return [source for source in columns.get(name, {}).get("upstream", ()) if source not in path]


def _depth(name: str, columns: dict[str, Record], path: tuple[str, ...]) -> int:
    below = (_depth(source, columns, (*path, name)) for source in _sources(name, columns, path))
    return 1 + max(below, default=0)


def _lineage(name: str, columns: dict[str, Record], path: tuple[str, ...]) -> Tree:
    tree = Tree(Text(printable(name)))
    tree.children = [_lineage(s, columns, (*path, name)) for s in _sources(name, columns, path)]
    return tree


def _grid(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    grid = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        grid.add_row(*map(_cell, row))
    return grid


def _cell(value: object) -> Text:
    if isinstance(value, int):
        return Text(f"{value:,}", justify="right")
    return Text("" if value is None else printable(str(value)))
