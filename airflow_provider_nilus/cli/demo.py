"""`nilus demo` and `nilus ui`."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from airflow_provider_nilus.cli.validate import Target

Home = Annotated[
    Path,
    typer.Option(
        help="The home of the demo's own Airflow and catalog.", file_okay=False, metavar="DIR"
    ),
]
Dags = Annotated[
    Path | None,
    typer.Option(
        help="The dags folder. Default: a copy of the examples, in the home.",
        exists=True,
        file_okay=False,
        metavar="DIR",
    ),
]
DEFAULT_HOME = Path("~/.nilus-demo")


def demo(home: Home = DEFAULT_HOME, dags: Dags = None, target: Target = None) -> None:
    """Catalog a sample shop and lakehouse through a private Airflow, and print what landed."""
    from airflow_provider_nilus.demo.summary import print_answers, print_summary
    from airflow_provider_nilus.demo.tour import demo_airflow, take_tour

    _exit_on_signals()
    typer.echo("Preparing the sample shop and lakehouse ...")
    airflow = demo_airflow(home.expanduser(), dags, target=target)
    typer.echo("Starting Airflow ...")
    with airflow:
        take_tour(airflow, typer.echo)
    print_summary(airflow.catalog_url)
    print_answers(airflow.environment())
    options = f" --home {home}" * (home != DEFAULT_HOME) + (f" --dags {dags}" if dags else "")
    options += f" --target {target}" if target else ""
    typer.echo(f"\nSee the runs in Airflow: nilus ui{options}")


def ui(
    home: Home = DEFAULT_HOME,
    dags: Dags = None,
    port: Annotated[int, typer.Option(help="0 takes any free one.", min=0, max=65535)] = 8080,
    target: Target = None,
) -> None:
    """Start the demo's private Airflow on loopback, until Ctrl-C."""
    from airflow_provider_nilus.demo.airflow import USER
    from airflow_provider_nilus.demo.tour import demo_airflow

    _exit_on_signals()
    airflow = demo_airflow(home.expanduser(), dags, port, target)
    typer.echo("Starting Airflow ...")
    with suppress(KeyboardInterrupt), airflow:
        typer.echo(
            f"\n  Address   {airflow.url}\n  User      {USER}\n  Password  {airflow.password}\n"
            f"  DAGs      {airflow.dags}\n\nPress Ctrl-C to stop."
        )
        while True:
            airflow.check_alive()
            time.sleep(1)


def _exit_on_signals() -> None:
    """By default these end Python on the spot, which would leave Airflow running."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
