"""`nilus demo` and `nilus ui`, as commands in a shell."""

import re
from contextlib import contextmanager

from airflow_provider_nilus.demo.processes import Processes
from tests.deployments.environments import run


def run_the_demo(folder, shell):
    output = run("nilus", "demo", "--home", "home", cwd=folder, env=shell)
    assert len(re.findall(r"^  (?:shop|lakehouse)-\w+ +success", output, re.MULTILINE)) == 11
    assert "shop.raw.customers.first_name" in output
    assert "card_number (payment_card)" in output
    assert re.search(r"^  log_changes +success", output, re.MULTILINE)
    assert "broke shop.mart.mailing_list" in output
    assert "This migration would break something in use" in output
    assert re.search(r"shop.duckdb: \d+ delivered, 0 owed", output)


@contextmanager
def nilus_ui(folder, shell):
    """Yields its process, and the address and password that it printed."""
    ui = Processes(folder)
    try:
        ui.start("ui", ["nilus", "ui", "--home", "home", "--port", "0"], shell)
        login = re.compile(r"Address +(\S+).*Password +(\S+)\n", re.DOTALL)
        yield ui, *ui.wait_for("the login", lambda: login.search(ui.log("ui").read_text())).groups()
    finally:
        ui.stop()
