"""A project's own detectors: by a regular expression, or from an installed package."""

from dataclasses import dataclass
from typing import Protocol

from airflow_provider_nilus.model.patterns import searcher
from airflow_provider_nilus.model.tags import Finding, Sensitivity
from airflow_provider_nilus.pii.detector import Evidence


@dataclass(frozen=True, slots=True)
class PatternDetector:
    """A match of the name is enough, and so is a match of the values."""

    name: str
    label: str
    sensitivity: Sensitivity
    values: str
    names: str
    score: float
    min_share: float

    def judge(self, evidence: Evidence) -> Finding | None:
        if self.values and (matches := sum(map(searcher(self.values), evidence.values))):
            share = matches / len(evidence.values)
            if share >= self.min_share:
                reason = f"{share:.0%} of the sampled values match the pattern of {self.name}"
                return Finding(self.label, self.score, reason)
        if self.names and searcher(self.names, any_case=True)(evidence.name.text):
            return Finding(self.label, self.score, f"the name matches the pattern of {self.name}")
        return None


def pattern(
    name: str,
    *,
    label: str,
    sensitivity: str,
    values: str,
    names: str,
    score: float,
    min_share: float,
) -> PatternDetector:
    level = Sensitivity(sensitivity)
    return PatternDetector(name, label or name, level, values, names, score, min_share)


class Scorer(Protocol):
    """What an entry point in `nilus.detectors` makes."""

    @property
    def label(self) -> str: ...

    @property
    def sensitivity(self) -> str: ...

    def score(self, evidence: Evidence) -> float:
        """From 0, for no, to 1."""


@dataclass(frozen=True, slots=True)
class PackageDetector:
    """Only a number comes out of a package's code, so no value can reach a tag."""

    name: str
    label: str
    sensitivity: Sensitivity
    scorer: Scorer

    def judge(self, evidence: Evidence) -> Finding | None:
        # A copy, since the next detector gets the same values.
        score = float(self.scorer.score(evidence._replace(values=tuple(evidence.values))))
        if not 0 <= score <= 1:
            raise ValueError("a score is from 0 to 1")
        score = round(score, 2)
        return Finding(self.label, score, f"found by the plugin {self.name}") if score else None
