"""Take a history off the warehouse at once, newest first, and hand it on from a temporary file.

Parsing is slow, and a warehouse drops a result that is left open for long.
"""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from itertools import islice
from typing import TypeVar

from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.errors import PassingError, TooMuchDataError
from airflow_provider_nilus.model.queries import Extract

_PAGE_ROWS = 500
_SHORTEST_SPAN = timedelta(seconds=1)

Row = TypeVar("Row")


def in_spans(
    read: Callable[[datetime, datetime], Iterable[Row]], start: datetime, end: datetime
) -> Iterator[Row]:
    """The rows from `start` up to `end`, newest first; a span that is too much is read in halves.

    `read` gives one span newest first, or raises `TooMuchDataError` before its first row.
    """
    try:
        yield from read(start, end)
    except TooMuchDataError:
        if end - start < 2 * _SHORTEST_SPAN:
            raise
        middle = start + (end - start) // (2 * _SHORTEST_SPAN) * _SHORTEST_SPAN
        yield from in_spans(read, middle, end)
        yield from in_spans(read, start, middle)


def spooled(
    extract: Extract[Row],
    newest_first: Iterable[Row],
    limit: int,
    time_of: Callable[[Row], datetime],
    *,
    oldest_first: bool,
) -> Extract[Row]:
    """Fill `extract` with the newest `limit` rows. One row more tells that some were cut.

    The source is read before this returns, so its refusal can still lead to a fallback.
    """
    rows = iter(newest_first)
    offsets = []
    extract.total = 0
    try:
        with ExitStack() as unless_filled:
            file = unless_filled.enter_context(tempfile.TemporaryFile())
            for page in batches(islice(rows, limit), _PAGE_ROWS):
                offsets.append(file.tell())
                pickle.dump(page, file)
                extract.total += len(page)
            file.flush()
            unless_filled.pop_all()  # it has no name, and goes with the rows
    except OSError as error:
        raise PassingError(
            f"cannot keep query history in the temporary folder: {error.strerror}; free some"
            " space on this worker, or set TMPDIR to a folder that has more"
        ) from None
    for first_cut in islice(rows, 1):
        day = time_of(first_cut).date()
        extract.cut_rows = max(extract.cut_rows, 1)
        extract.cut_through = max(day, extract.cut_through or day)

    def replay() -> Iterator[Row]:
        step = -1 if oldest_first else 1
        with file:
            for offset in offsets[::step]:
                file.seek(offset)
                yield from pickle.load(file)[::step]

    extract.rows = replay()
    return extract
