"""The commands in docs/operating.md."""

import subprocess

from tests.support.postgres import server_programs
from tests.support.warehouse import Warehouse


def test_a_postgresql_dump_restores_the_catalog(tmp_path, postgres_url):
    warehouse, dump = Warehouse(tmp_path, postgres_url), tmp_path / "nilus.dump"
    warehouse.execute("CREATE TABLE orders (id INT)")
    warehouse.run()
    backed_up = warehouse.export()
    backup = ["--format=custom", "--schema=nilus", f"--file={dump}", postgres_url]
    subprocess.run([server_programs() / "pg_dump", *backup], check=True)
    warehouse.execute("CREATE TABLE refunds (id INT)")
    warehouse.run()

    restore = ["--clean", "--if-exists", f"--dbname={postgres_url}", dump]
    subprocess.run([server_programs() / "pg_restore", *restore], check=True)
    assert warehouse.export() == backed_up
    warehouse.run()
    assert set(warehouse.export()) == {"main.orders", "main.refunds"}
