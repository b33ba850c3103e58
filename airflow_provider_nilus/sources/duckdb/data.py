"""The rows of a DuckDB file's tables, and whether they have changed."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from airflow_provider_nilus.model.errors import AccessDeniedError
from airflow_provider_nilus.model.inventory import TableName, TypeFamily
from airflow_provider_nilus.model.profiles import QUANTILES, Aggregate, TableData
from airflow_provider_nilus.sources.data.dialect import Dialect
from airflow_provider_nilus.sources.data.reader import SqlData
from airflow_provider_nilus.sources.duckdb.schemas import Schema, schemas_by_name
from airflow_provider_nilus.sources.duckdb.session import DuckDbSession

DIALECT = Dialect(
    quote='"',
    is_finite="isfinite({x})",
    quantiles=f"to_json(quantile_cont({{number}}, {list(QUANTILES)}))",
    estimates={
        Aggregate.DISTINCT: "approx_count_distinct({x})",
        Aggregate.QUANTILES: f"to_json(approx_quantile({{number}}, {list(QUANTILES)}))",
    },
    row_sample="TABLESAMPLE bernoulli({percent} PERCENT) REPEATABLE (1)",
    block_sample="TABLESAMPLE system({percent} PERCENT) REPEATABLE (1)",
    block_rows=2048,
    text_of={
        TypeFamily.NESTED: "CAST(to_json({x}) AS VARCHAR)",
        TypeFamily.VARIANT: "CAST(CAST({x} AS JSON) AS VARCHAR)",
    },
)

# The file starts with three headers; each block after them starts with its checksum.
_HEADER_BYTES = 3 * 4096
_CHECKSUM_BYTES = 8
_BLOCK_SIZE = (
    "SELECT block_size FROM pragma_database_size() WHERE database_name = current_database()"
)
_SEGMENTS = """
    SELECT md5(CAST(segment AS VARCHAR)), list_append(additional_block_ids, block_id),
        has_updates OR NOT persistent
    FROM pragma_storage_info(?) AS segment
"""


class DuckDbData(SqlData):
    """Close it after the session: closing a file drops every lock that the process has on it."""

    def __init__(self, session: DuckDbSession, path: Path) -> None:
        super().__init__(session, DIALECT)
        self._duckdb = session
        self._log = path.with_name(f"{path.name}.wal")
        self._file = path.open("rb", buffering=0)

    def close(self) -> None:
        self._file.close()

    def inspect(self, table: TableData) -> TableData:
        """DuckDB keeps no version of a table, so one is made from how the table is stored.

        Where its segments lie is not enough: an update can put other values in the same place.
        The blocks' checksums tell that, and the ids of the live rows tell a delete.
        """
        if not table.is_stored:
            return table
        name = self._relation(table).sql
        segments = self._session.fetch(_SEGMENTS, [name])
        [live] = self._session.fetch(f"SELECT count(*), bit_xor(hash(rowid)) FROM {name}")
        digest = hashlib.sha256(repr((sorted(row[0] for row in segments), live)).encode())
        held = sorted({block for _, blocks, _ in segments for block in blocks if block >= 0})
        for block in held:
            offset = _HEADER_BYTES + block * self._block_size
            digest.update(os.pread(self._file.fileno(), _CHECKSUM_BYTES, offset))
        if any(is_pending for _, _, is_pending in segments) and self._log.exists():
            log = self._log.stat()
            digest.update(f"{log.st_size} {log.st_mtime_ns}".encode())
        return TableData(table.name, live[0], digest.hexdigest(), len(held) * self._block_size)

    @cached_property
    def _block_size(self) -> int:
        return int(self._session.fetch(_BLOCK_SIZE)[0][0])

    @cached_property
    def _schemas(self) -> dict[str, Schema]:
        return schemas_by_name(self._duckdb)

    def _path(self, name: TableName) -> Sequence[str]:
        if name.schema not in self._schemas:
            raise AccessDeniedError("DuckDB no longer has this schema")
        return name.database, *self._schemas[name.schema].path, name.name
