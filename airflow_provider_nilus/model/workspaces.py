"""Workspaces share a Unity metastore, but each has a `hive_metastore` of its own.

In the catalog, the workspace's id after that name tells them apart.
"""

# The second is its name on a cluster without Unity Catalog.
LOCAL_CATALOGS = ("hive_metastore", "spark_catalog")


def in_workspace(database: str, workspace: str | None) -> str:
    """The catalog's name for what this workspace's SQL calls `database`.

    >>> in_workspace("hive_metastore", "42"), in_workspace("main", "42")
    ('hive_metastore@42', 'main')
    """
    return f"{database}@{workspace}" if workspace and database in LOCAL_CATALOGS else database


def workspace_of(database: str) -> str | None:
    """None for a database that workspaces share."""
    name, _, workspace = database.partition("@")
    return workspace if workspace and name in LOCAL_CATALOGS else None


def as_written(database: str) -> str:
    """The name that SQL and filters use.

    >>> as_written("hive_metastore@42"), as_written("a@42")
    ('hive_metastore', 'a@42')
    """
    return database.partition("@")[0] if workspace_of(database) else database
