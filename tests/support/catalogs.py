"""Catalogs of either kind, seen from outside the product."""

from pathlib import Path
from uuid import uuid4

import psycopg
import sqlalchemy as sa


def new_database(server, options=""):
    name = f"catalog_{uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return f"{server}/{name}"


def drop_database(url):
    server, _, name = url.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def stored_bytes(catalog_url):
    """All of SQLite's files, its write-ahead log included; or every row that PostgreSQL holds."""
    url = sa.make_url(catalog_url)
    if url.get_backend_name() == "sqlite":
        file = Path(url.database)
        return b"".join(path.read_bytes() for path in file.parent.glob(f"{file.name}*"))
    with psycopg.connect(catalog_url) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'nilus'")
        return b"".join(
            row.encode()
            for (table,) in tables.fetchall()
            for (row,) in connection.execute(f"SELECT t::text FROM nilus.{table} t")
        )
