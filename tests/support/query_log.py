"""Lines of a DuckDB query log for statements that ran at a time of the test's choosing."""

import csv
import json
from datetime import UTC, datetime, time, timedelta

HEADER = (
    "context_id,scope,connection_id,transaction_id,query_id,thread_id,"
    "timestamp,type,log_level,message"
)


def days_ago(days, hour=0):
    midnight = datetime.combine(datetime.now(UTC).date(), time.min, UTC)
    return midnight - timedelta(days=days) + timedelta(hours=hour)


def append(log, moment, *statements):
    """Add the lines that one process would log on running `statements` at `moment`."""
    opening = "" if log.exists() else HEADER
    with log.open("a", newline="") as file:
        file.write(opening + "\n")
        writer = csv.writer(file, lineterminator="\n")
        for number, statement in enumerate(statements, start=2):
            at = moment + timedelta(microseconds=number)
            writer.writerow(
                (number, "CONNECTION", 2, number, number, "", at, "QueryLog", "INFO", statement)
            )
        file.truncate(file.tell() - 1)  # DuckDB puts the line break before each line


def tagged(statement, dag_id, task_id, run_id="r"):
    tag = json.dumps({"dag_id": dag_id, "task_id": task_id, "run_id": run_id})
    return f"/* {tag} */ {statement}"
