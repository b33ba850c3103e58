"""The catalog for a process that answers many questions."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.format import stored_revision
from airflow_provider_nilus.catalog.opening import open_catalog
from airflow_provider_nilus.model.viewer import Viewer


class Browsing:
    """Opens the catalog on first use, and raises `NoCatalogError` until a run has made it."""

    def __init__(self, catalog_url: str) -> None:
        self._url = catalog_url
        self._catalog: Catalog | None = None
        self._opening = Lock()
        self._stack = ExitStack()

    @property
    def catalog(self) -> Catalog:
        with self._opening:
            if self._catalog is None:
                self._catalog = self._stack.enter_context(open_catalog(self._url, create=False))
            return self._catalog

    @contextmanager
    def view(self, viewer: Viewer) -> Iterator[View]:
        with self.catalog.read() as connection:
            stored_revision(self.catalog, connection)  # a later release may have migrated it since
            yield View(connection, viewer, self.catalog.state_of(connection))

    def close(self) -> None:
        self._stack.close()
