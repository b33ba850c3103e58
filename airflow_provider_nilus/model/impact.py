"""The limits and verdicts of an impact check."""

from enum import StrEnum

LARGEST_MIGRATION = 1_000_000  # characters


class Verdict(StrEnum):
    """The worst comes first."""

    BREAKS = "breaks"
    UNKNOWN = "unknown"
    SAFE = "safe"

    @property
    def headline(self) -> str:
        return {
            Verdict.BREAKS: "This migration would break something in use",
            Verdict.UNKNOWN: "Cannot tell whether this migration is safe",
            Verdict.SAFE: "Nothing in use would break",
        }[self]
