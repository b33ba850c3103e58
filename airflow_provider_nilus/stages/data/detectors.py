"""One table's detectors, as its plugins set them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from airflow_provider_nilus.model.discovery import Plugin
from airflow_provider_nilus.model.inventory import Column
from airflow_provider_nilus.model.plugin_kinds import Role
from airflow_provider_nilus.model.tags import LABEL_RULE, Asked, Finding, Sensitivity, is_label
from airflow_provider_nilus.pii import Detector, Evidence, classify
from airflow_provider_nilus.pii.own import PackageDetector, PatternDetector, Scorer
from airflow_provider_nilus.stages.plugins import FAULTS, UnfitError, build, cause_of, takes_column


class Detectors:
    """False if none can be asked, and then a sample is of no use."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        units, self.failures, self.signature = build(plugins, Role.DETECTOR, _adopt)
        self._plugins = {plugin.name: plugin for plugin in plugins}
        self.each = [_Contained(name, unit, self.failures) for name, unit in units]

    def __bool__(self) -> bool:
        return bool(self.each)

    def classify(self, table: str, column: Column, sample: Iterable[str]) -> list[Finding]:
        chosen = [d for d in self.each if takes_column(self._plugins[d.name], column.name)]
        return classify(table, column, sample, chosen) if chosen else []

    @property
    def asked(self) -> Asked:
        units = (detector.unit for detector in self.each)
        own = [unit for unit in units if isinstance(unit, PatternDetector | PackageDetector)]
        labels = {unit.label: unit.sensitivity for unit in reversed(own)}
        return Asked({detector.name for detector in self.each}, set(self.failures), labels)


@dataclass(frozen=True, slots=True)
class _Contained:
    name: str
    unit: Detector
    failures: dict[str, str]

    def judge(self, evidence: Evidence) -> Finding | None:
        try:
            return self.unit.judge(evidence)
        except FAULTS as error:
            self.failures[self.name] = f"failed on a column: {cause_of(error)}"
            return None


def _adopt(name: str, scorer: Scorer) -> Detector:
    label, sensitivity = getattr(scorer, "label", ""), getattr(scorer, "sensitivity", "")
    if not is_label(label):
        raise UnfitError(f"its label must be {LABEL_RULE}")
    if sensitivity not in list(Sensitivity):
        raise UnfitError(f"its sensitivity must be one of {', '.join(Sensitivity)}")
    return PackageDetector(name, str(label), Sensitivity(sensitivity), scorer)
