"""Project files with discovery rules."""

from tests.support.pipeline_files import write

PROJECT = "nilus-project.yaml"


def write_rules(folder, *rules, baseline="{}"):
    """Each is a YAML flow mapping. The baseline is on line 2, and rule N on line N + 3."""
    lines = ["discovery:", f"  baseline: {baseline}", "  rules:", *(f"  - {r}" for r in rules)]
    return write(folder, "\n".join(lines) + "\n", PROJECT)
