"""The shape of `nilus-project.yaml`: settings for the pipelines in its folder and below."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from airflow_provider_nilus.model.wording import shown, suggest
from airflow_provider_nilus.resource import values
from airflow_provider_nilus.resource.discovery.sections import DiscoverySection
from airflow_provider_nilus.resource.models import Pipeline, TopLevel
from airflow_provider_nilus.resource.problems import Finding, KeyPath
from airflow_provider_nilus.resource.section import Section
from airflow_provider_nilus.resource.tasks.settings import written_settings
from airflow_provider_nilus.resource.variables import RUN_TIME_NAMES

PROJECT_FILE = "nilus-project.yaml"
MAX_TARGETS = 50
MAX_VALUE_LENGTH = 10_000


class ComputeProfile(Section):
    """Where Airflow runs a task. What is left out is Airflow's default."""

    queue: values.Label | None = Field(None, description="The queue that workers take it from.")
    pool: values.Label | None = Field(None, description="An Airflow pool, which must exist.")
    executor: values.Line | None = Field(None, description="One of [core] executor.")
    impersonate: values.Flag = Field(
        False, description="Run as the Unix account that the pipeline's runAsUser names."
    )


_MAY_BE_BLANK = BeforeValidator(lambda value: {} if value is None else value)
_Profile = Annotated[ComputeProfile, _MAY_BE_BLANK]
_Value = Annotated[values.Text, AfterValidator(lambda text: values.at_most(MAX_VALUE_LENGTH, text))]


class Targets(TopLevel):
    """The part of a project that is read first, since the rest may use its variables."""

    model_config = ConfigDict(alias_generator=None)

    targets: dict[str, Annotated[dict[str, _Value], _MAY_BE_BLANK]] = Field(
        {}, description="For each target, such as dev or prod, the value of each {{ variable }}."
    )
    default_target: values.Line | None = Field(
        None, description="The target to use when neither [nilus] target nor --target names one."
    )

    def mistakes(self) -> Iterator[Finding]:
        if len(self.targets) > MAX_TARGETS:
            yield Finding(("targets",), f"there are more than {MAX_TARGETS} targets", "keep fewer")
        if (default := self.default_target) and default not in self.targets:
            fix = suggest(default, self.targets) if self.targets else "add it under targets"
            yield Finding(("default_target",), f"there is no target {shown(default)}", fix)
        for target, variables in self.targets.items():
            if not re.fullmatch(r"\w[\w.-]{0,63}", target):
                what, fix = "cannot name a target", 'use up to 64 letters, digits, "-" and "_"'
                yield Finding(("targets", target), f"{shown(target)} {what}", fix, at_key=True)
            for name in variables:
                if name in RUN_TIME_NAMES or name == "secrets":
                    what, fix = "is a name that templates get at run time", "choose another"
                elif not (name.isascii() and name.isidentifier()):
                    what, fix = "cannot name a variable", 'use letters, digits and "_"'
                else:
                    continue
                yield Finding(("targets", target, name), f"{shown(name)} {what}", fix, at_key=True)


class Project(Targets):
    """Settings for every Nilus pipeline in this file's folder and below."""

    compute: dict[str, _Profile] = Field({}, description="Compute profiles, by name.")
    discovery: DiscoverySection | None = None

    def profile(self, name: str) -> ComputeProfile:
        return self.compute[name] if self.compute else ComputeProfile()

    def objections(self, pipeline: Pipeline) -> Iterator[Finding]:
        """What keeps a pipeline that is valid by itself from running in this project."""
        yield from self._on_compute(pipeline, pipeline.spec.compute, ("spec", "compute"))
        for keys, settings in written_settings(pipeline.spec):
            if settings.compute:
                yield from self._on_compute(pipeline, settings.compute, (*keys, "compute"))

    def _on_compute(self, pipeline: Pipeline, name: str, keys: KeyPath) -> Iterator[Finding]:
        if self.compute and name not in self.compute:
            what = f"{PROJECT_FILE} has no compute profile {shown(name)}"
            yield Finding(keys, what, suggest(name, self.compute))
        elif self.profile(name).impersonate and not pipeline.spec.run_as_user:
            what = f"the compute profile {shown(name)} impersonates, but there is no runAsUser"
            yield Finding(keys, what, "add runAsUser: UNIX_ACCOUNT, or choose another profile")
