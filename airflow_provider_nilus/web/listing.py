"""A list in the API: one page as JSON, or all of it as CSV."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, HTTPException, Query, Response
from pydantic_core import to_jsonable_python

from airflow_provider_nilus.model.inventory import TableName
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.web.dependencies import CurrentPaging

MOST_CSV_ROWS = 100_000
_FORMULA_STARTS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")

T = TypeVar("T")


@dataclass
class _Listing:
    paging: CurrentPaging
    format: Annotated[Literal["json", "csv"], Query(description="CSV has every page.")] = "json"

    def answer(self, name: str, fetch: Callable[[Paging], Page[T]]) -> Page[T] | Response:
        """Declare the route with `response_model=Page[...]`."""
        if self.format == "json":
            return fetch(self.paging)
        everything = fetch(Paging(0, MOST_CSV_ROWS))
        if everything.next_offset is not None:
            raise HTTPException(413, f"a CSV holds {MOST_CSV_ROWS:,} rows at most; add a filter")
        return csv_response(name, everything.items)


Listing = Annotated[_Listing, Depends()]


def csv_response(name: str, items: list[T]) -> Response:
    rows = [dict(_cells(item)) for item in to_jsonable_python(items)]
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list({key: None for row in rows for key in row}), quoting=csv.QUOTE_ALL
    )
    writer.writeheader()
    writer.writerows(rows)
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    # Without the byte order mark, Excel reads it in the system's code page.
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv", headers=headers)


def _cells(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        else:
            cell = "; ".join(map(_listed, value)) if isinstance(value, list) else value
            yield str(_inert(prefix + key)), _inert(cell)


def _listed(item: object) -> str:
    """A table in a cell goes by its full name."""
    if isinstance(item, dict) and item.keys() >= set(TableName._fields):
        return str(TableName(*(item[part] for part in TableName._fields)))
    return str(item)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
