"""Statements against a SQL source, each with a time limit and an error that is safe to show."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Generic, Protocol, TypeVar

from airflow_provider_nilus.model.errors import NilusError, PassingError, StatementTimeoutError

DEFAULT_TIMEOUT_SECONDS = 600.0
_FETCH_ROWS = 1000  # a row of history can be 100 KB

Row = Sequence[Any]
Parameters = Sequence[object] | Mapping[str, object] | None


class Cursor(Protocol):
    @property
    def description(self) -> Sequence[Sequence[Any]] | None: ...
    def fetchmany(self, size: int, /) -> Sequence[Row]: ...
    def close(self) -> object: ...


C = TypeVar("C", bound=Cursor)


class Session(ABC, Generic[C]):
    """Threads may share a session. It raises only `NilusError`s, free of values and secrets."""

    def __init__(self) -> None:
        self._running: set[C] = set()
        self._cancelled = False

    @abstractmethod
    def _cursor(self) -> C:
        """A new cursor that the calling thread may use."""

    @abstractmethod
    def _execute(self, cursor: C, sql: str, parameters: Parameters, timeout: float) -> None:
        """Run the statement; tell the server of the time limit, if it takes one."""

    @abstractmethod
    def _abort(self, cursor: C) -> None:
        """Stop the cursor's statement, from another thread."""

    @abstractmethod
    def _translate(self, error: Exception) -> NilusError | None:
        """Ours for a driver's error, whose text can echo values; None for any other error."""

    def _is_due_to_time_limit(self, error: NilusError) -> bool:
        """Whether an error that came after the limit is the statement's own fault."""
        return True

    def fetch(
        self, sql: str, parameters: Parameters = None, *, timeout: float = DEFAULT_TIMEOUT_SECONDS
    ) -> list[Row]:
        return list(self.stream(sql, parameters, timeout=timeout))

    def fetch_named(self, sql: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        """For SHOW and DESCRIBE, whose columns change: rows by lower-case column name."""
        rows: list[dict[str, Any]] = []
        for cursor, page in self._pages(sql, parameters, DEFAULT_TIMEOUT_SECONDS):
            names = [column[0].lower() for column in cursor.description or ()]
            rows += (dict(zip(names, row, strict=True)) for row in page)
        return rows

    def stream(
        self, sql: str, parameters: Parameters = None, *, timeout: float = DEFAULT_TIMEOUT_SECONDS
    ) -> Iterator[Row]:
        """The rows, a page in memory at a time. Running and each page get `timeout` seconds."""
        for _, page in self._pages(sql, parameters, timeout):
            yield from page

    def cancel(self) -> None:
        """Stop every running statement, and refuse new ones."""
        self._cancelled = True
        for cursor in list(self._running):
            self._abort_quietly(cursor)

    def _pages(
        self, sql: str, parameters: Parameters, timeout: float
    ) -> Iterator[tuple[C, Sequence[Row]]]:
        with self._guard(None, timeout):
            cursor = self._cursor()
        try:
            with self._guard(cursor, timeout):
                self._execute(cursor, sql, parameters, timeout)
                page = cursor.fetchmany(_FETCH_ROWS)
            while page:
                yield cursor, page
                with self._guard(cursor, timeout):
                    page = cursor.fetchmany(_FETCH_ROWS)
        finally:
            with suppress(Exception):  # a lost connection must not hide the error that told of it
                cursor.close()

    @contextmanager
    def _guard(self, cursor: C | None, timeout: float) -> Iterator[None]:
        """One call to the driver: bounded, cancellable, and with its errors translated."""
        if self._cancelled:
            raise PassingError("the run was cancelled")
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self._abort_quietly(cursor)

        timer = threading.Timer(timeout, expire)
        timer.daemon = True
        timer.start()
        if cursor is not None:
            self._running.add(cursor)
        try:
            yield
        except BaseException as error:
            translated = self._translate(error) if isinstance(error, Exception) else None
            if translated is None:
                self._abort_quietly(cursor)  # we are being killed; the statement must not live on
                raise
            if self._cancelled:
                translated = PassingError("the run was cancelled")
            elif expired.is_set() and self._is_due_to_time_limit(translated):
                translated = StatementTimeoutError(f"cancelled after {timeout:g} seconds")
            raise translated from None
        finally:
            timer.cancel()
            if cursor is not None:
                self._running.discard(cursor)

    def _abort_quietly(self, cursor: C | None) -> None:
        # The statement may have ended meanwhile, or the connection may be gone.
        if cursor is not None:
            with suppress(Exception):
                self._abort(cursor)
