"""The shape of `nilus-project.yaml`: settings for the pipelines in its folder and below."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

from airflow_provider_nilus.model.wording import shown, suggest
from airflow_provider_nilus.resource import values
from airflow_provider_nilus.resource.discovery.sections import DiscoverySection
from airflow_provider_nilus.resource.models import Pipeline, Section, TopLevel
from airflow_provider_nilus.resource.problems import Finding

PROJECT_FILE = "nilus-project.yaml"


class ComputeProfile(Section):
    """Where Airflow runs a task. What is left out is Airflow's default."""

    queue: values.Label | None = Field(None, description="The queue that workers take it from.")
    pool: values.Label | None = Field(None, description="An Airflow pool, which must exist.")
    executor: values.Line | None = Field(None, description="One of [core] executor.")
    impersonate: values.Flag = Field(
        False, description="Run as the Unix account that the pipeline's runAsUser names."
    )


_Profile = Annotated[ComputeProfile, BeforeValidator(lambda value: {} if value is None else value)]


class Project(TopLevel):
    """Settings for every Nilus pipeline in this file's folder and below."""

    model_config = ConfigDict(alias_generator=None)

    compute: dict[str, _Profile] = Field({}, description="Compute profiles, by name.")
    discovery: DiscoverySection | None = None

    def profile(self, name: str) -> ComputeProfile:
        return self.compute[name] if self.compute else ComputeProfile()

    def objections(self, pipeline: Pipeline) -> Iterator[Finding]:
        """What keeps a pipeline that is valid by itself from running in this project."""
        name, keys = pipeline.spec.compute, ("spec", "compute")
        if self.compute and name not in self.compute:
            what = f"{PROJECT_FILE} has no compute profile {shown(name)}"
            yield Finding(keys, what, suggest(name, self.compute))
        elif self.profile(name).impersonate and not pipeline.spec.run_as_user:
            what = f"the compute profile {shown(name)} impersonates, but there is no runAsUser"
            yield Finding(keys, what, "add runAsUser: UNIX_ACCOUNT, or choose another profile")
