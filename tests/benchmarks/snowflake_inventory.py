"""List a Snowflake database with DataHub and with Nilus, on one stand-in; then list a huge one.

The stand-in answers at once, so the times are the tools' own. On a real account each statement
would add its latency.
"""

import json
import statistics
import sys
import tempfile

from tests.benchmarks.measure import measured, snowflake_process
from tests.benchmarks.peers import DATAHUB, peer_python

REPEAT = 3


def side(python, name, **arguments):
    return measured(python, "-m", "tests.benchmarks.sides", name, json.dumps(arguments))


def compare(folder):
    peer = peer_python("datahub", *DATAHUB)
    samples = {"DataHub": [], "Nilus": []}
    with snowflake_process(schemas=10, tables=100, columns=20) as server:
        for turn in range(REPEAT):
            theirs = side(peer, "datahub", connector=server.arguments)
            assert theirs.answer["aspects"]["schemaMetadata"] == 1000
            samples["DataHub"].append((theirs, server.seen()))
            catalog = f"sqlite:///{folder}/{turn}.db"
            ours = side(sys.executable, "nilus", connector=server.arguments, catalog=catalog)
            assert ours.answer["written"]["new columns"] == 20_000
            samples["Nilus"].append((ours, server.seen()))
    print(f"10 schemas, 1,000 tables, 20,000 columns; median of {REPEAT}")
    times = {}
    for name, taken in samples.items():
        work = statistics.median(run.answer["seconds"] for run, _ in taken)
        whole = statistics.median(run.seconds for run, _ in taken)
        cpu = statistics.median(run.cpu_seconds for run, _ in taken)
        times[name], (run, seen) = (work, whole), taken[-1]
        print(
            f"  {name:<8} {len(seen['statements']):3} statements ({len(seen['errors'])} refused)"
            f"  {work:5.2f} s, {whole:5.2f} s with imports ({cpu:.2f} s CPU)"
            f"  {run.peak_mib:4.0f} MiB"
        )
    work, whole = (theirs / ours for theirs, ours in zip(*times.values(), strict=True))
    print(f"  Nilus is {work:.1f}x as fast, {whole:.1f}x with imports (target: 5x)")


def scale(folder):
    print("10 schemas, 50,000 tables, 1,000,000 columns, with Airflow's task runner loaded")
    catalog = f"sqlite:///{folder}/huge.db"
    with snowflake_process(schemas=10, tables=5000, columns=20) as server:
        for title in "first run", "rerun":
            settings = {"connector": server.arguments, "catalog": catalog, "as_task": True}
            run = side(sys.executable, "nilus", **settings)
            assert run.answer["read"]["columns"] == 1_000_000
            print(
                f"  {title:<10} {len(server.seen()['statements']):3} statements"
                f"  {run.answer['seconds']:5.1f} s ({run.cpu_seconds:.1f} s CPU with imports)"
                f"  {run.peak_mib:4.0f} MiB (target: 512)"
                f"  written: {run.answer['written'] or 'nothing'}"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(scratch)
        scale(scratch)
