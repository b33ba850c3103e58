"""Pipeline files to start from, and ways to change them."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "resource" / "examples"
SNOWFLAKE = (EXAMPLES / "snowflake-depot.yaml").read_text()
DATABRICKS = (EXAMPLES / "databricks-projection.yaml").read_text()


def changed(text, old, new):
    assert text.count(old) == 1, old
    return text.replace(old, new)


def write(folder, text, name="pipeline.yaml"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def source(kind, address):
    return {"address": address, "options": {"service_type": kind}}


def use(**templates):
    variables = [{"key": key, "template": text} for key, text in templates.items()]
    secrets = [{"id": "team:login", "contextAlias": "s"}]
    return {"projection": {"secrets": secrets, "projections": {"envVars": variables}}}


PASSWORD = use(P="{{ secrets['s'].password | base64_decode }}")

EXAMPLE_PROJECT = EXAMPLES.with_name("example_project")
CRM = (EXAMPLE_PROJECT / "crm.yaml").read_text()
CRM_PROJECT = (EXAMPLE_PROJECT / "nilus-project.yaml").read_text()


def write_project(folder, pipeline=CRM, project=CRM_PROJECT):
    """Gives the pipeline's file."""
    write(folder, project, "nilus-project.yaml")
    return write(folder, pipeline, "crm.yaml")
