"""Ask the detectors about one column."""

import re
from collections.abc import Iterable, Sequence

from airflow_provider_nilus.model.inventory import Column, TypeFamily
from airflow_provider_nilus.model.tags import Finding
from airflow_provider_nilus.pii.built_in import DETECTORS
from airflow_provider_nilus.pii.detector import Detector, Evidence
from airflow_provider_nilus.pii.names import read_name
from airflow_provider_nilus.pii.nested import fields_of, parse_documents
from airflow_provider_nilus.pii.vocabulary import VALUE_WORDS

_MASKED = re.compile(r"[*•#]{3}|XXX|xxx")
_LONGEST_MASKED = 40
_SHAPELESS = (TypeFamily.NESTED, TypeFamily.VARIANT)


def classify(
    table: str,
    column: Column,
    sample: Iterable[str | None] = (),
    detectors: Sequence[Detector] = DETECTORS,
) -> list[Finding]:
    """What the column and each of its fields hold, the surest first. Nested values are JSON.

    >>> column = Column("c7", "VARCHAR", TypeFamily.TEXT)
    >>> classify("t", column, ["ada@example.org", None])[0].reason
    '100% of the sampled values are email addresses'
    >>> classify("users", Column("email_verified", "BOOLEAN", TypeFamily.BOOLEAN))
    []
    """
    values = _telling(sample)
    documents, texts = parse_documents(values)
    # Each candidate: the path to show, what holds it, its name, its family, its values.
    candidates = []
    for field in fields_of(documents, column.fields):
        holder, name = [table, column.name, *field.path][-2:]
        candidates.append((field.shown, holder, name, field.family, _telling(field.values)))
    if texts or not candidates:
        family = TypeFamily.OTHER if column.family in _SHAPELESS else column.family
        candidates.append(("", table, column.name, family, texts))

    findings: dict[tuple[str, str], Finding] = {}
    for path, holder, name, family, values in candidates:
        # What a masking policy lets through says nothing against a name.
        for tried in (values, []) if column.masked else (values,):
            evidence = Evidence(read_name(holder), read_name(name), family, tried)
            if best := _best(evidence, detectors):
                findings.setdefault((path, best.label), best._replace(path=path))
                break
    return sorted(findings.values(), key=lambda finding: (-finding.score, finding.path))


def _best(evidence: Evidence, detectors: Sequence[Detector]) -> Finding | None:
    """Of two with the same score, the earlier wins."""
    findings = (
        finding._replace(plugin=detector.name)
        for detector in detectors
        if (finding := detector.judge(evidence))
    )
    return max(findings, key=lambda finding: finding.score, default=None)


def _telling(sample: Iterable[str | None]) -> list[str]:
    distinct = dict.fromkeys(value.strip() for value in sample if value)
    return [
        value
        for value in distinct
        if value
        and value.lower() not in VALUE_WORDS["placeholders"]
        and not (len(value) <= _LONGEST_MASKED and _MASKED.search(value) and "@" not in value)
    ]
