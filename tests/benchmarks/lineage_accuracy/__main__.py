"""Column lineage beside the peers' parsers, on the development cases and on each round of ours."""

import json
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.lineage.score import Tally, edges, read
from tests.benchmarks.lineage_accuracy.cases import cases_in
from tests.benchmarks.peers import DATAHUB, clean_environment, peer_python

HERE = Path(__file__).parent
EXACT_TARGET, F1_TARGET = 0.97, 0.98
PEERS = {
    "datahub": DATAHUB,
    "openmetadata": ("openmetadata-ingestion==2.0.7.0", "dbt-core<1.12"),
    "openlineage": ("openlineage-sql",),
}


def answers_of(command, cases):
    lines = "".join(json.dumps(case) + "\n" for case in cases)
    environment = clean_environment(DATAHUB_SKIP_CONFIG="true")
    output = subprocess.check_output(command, input=lines, text=True, env=environment)
    answers = {answer["id"]: answer for answer in map(json.loads, output.splitlines())}
    assert len(answers) == len(cases), f"{command} left cases unanswered"
    assert any(answer["columns"] for answer in answers.values()), f"{command} traced nothing"
    return answers


def score(cases, answers):
    """The number of exact cases, and the column F1."""
    tallies, exact = {"columns": Tally(), "tables": Tally()}, 0
    for case in cases:
        matches = True
        for kind, tally in tallies.items():
            expected = edges(case["expected"][kind])
            tolerated = edges(case.get("tolerated", {}).get(kind, [])) - expected
            found = edges(answers[case["id"]][kind]) - tolerated
            tally.add(expected, found)
            matches &= expected == found
        exact += matches
    columns = tallies["columns"]
    return exact, 2 * columns.right / (2 * columns.right + columns.extra + columns.missing)


def main():
    sets = {"development": read(HERE.parent / "lineage/cases-dev.jsonl")}
    for path in sorted(HERE.glob("*.txt")):
        sets.setdefault(f"{path.stem.partition('-')[0]} round", []).extend(cases_in(path))
    sides = {"nilus": [sys.executable, HERE.parent / "lineage_adapter.py"]} | {
        name: [peer_python(name, *needs), HERE / f"peers/peer_{name}.py"]
        for name, needs in PEERS.items()
    }
    print(f"target: {EXACT_TARGET:.0%} of cases exact, column F1 {F1_TARGET}, on unseen cases")
    print("these have all been seen; docs/performance.md has the score of each round when new")
    for side, command in sides.items():
        answers = answers_of(command, [case for cases in sets.values() for case in cases])
        for name, cases in sets.items():
            exact, f1 = score(cases, answers)
            share = exact / len(cases)
            figures = f"{exact:>4}/{len(cases):<4}{share:>7.1%}   F1 {f1:.3f}"
            print(f"{side:<13}{name:<13}{figures}", flush=True)


if __name__ == "__main__":
    main()
