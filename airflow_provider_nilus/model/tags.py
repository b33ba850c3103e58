"""What kind of personal data a column holds, and who says so."""

import re
from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple

# A label stands in addresses, file names and search tokens, where `any` means every label.
LABEL_FORM = re.compile(r"(?!any\Z)[a-z][a-z0-9_]{0,39}\Z")
LABEL_RULE = 'up to 40 small letters, digits and underscores, starting with a letter, and not "any"'


def is_label(text: str) -> bool:
    return LABEL_FORM.match(text) is not None


class Sensitivity(StrEnum):
    HIGH = "high"  # enough to impersonate or rob someone
    MEDIUM = "medium"  # points at one person
    LOW = "low"  # narrows down who it is, together with other data


class Label(StrEnum):
    """The built-in kinds of value, whoever it is about: a supplier's phone is a phone.

    A project's detectors add labels of their own, so everywhere else a label is any `str`.
    """

    EMAIL = "email"
    PHONE = "phone"
    PERSON_NAME = "person_name"
    STREET_ADDRESS = "street_address"
    POSTAL_CODE = "postal_code"
    DATE_OF_BIRTH = "date_of_birth"
    NATIONAL_ID = "national_id"
    PAYMENT_CARD = "payment_card"
    BANK_ACCOUNT = "bank_account"
    IP_ADDRESS = "ip_address"
    DEVICE_ID = "device_id"
    GEO_COORDINATES = "geo_coordinates"
    CREDENTIAL = "credential"
    DEMOGRAPHIC = "demographic"
    FREE_TEXT_PII = "free_text_pii"

    @property
    def sensitivity(self) -> Sensitivity:
        if self in (Label.NATIONAL_ID, Label.PAYMENT_CARD, Label.BANK_ACCOUNT, Label.CREDENTIAL):
            return Sensitivity.HIGH
        if self in (Label.POSTAL_CODE, Label.DEMOGRAPHIC):
            return Sensitivity.LOW
        return Sensitivity.MEDIUM


class Finding(NamedTuple):
    """A machine's verdict on a column, or on the field at `path` inside it. Holds no value."""

    label: str
    score: float
    reason: str
    path: str = ""
    named_tables: tuple[int, ...] = ()  # ids of those in `reason`, which not everyone may see
    plugin: str = ""  # the detector that found it


class Asked(NamedTuple):
    """The detectors behind a table's findings."""

    active: Collection[str]
    failed: Collection[str]
    labels: Mapping[str, Sensitivity]  # those that the project adds


class TagOrigin(StrEnum):
    PERSON = "person"
    DETECTOR = "detector"
    LINEAGE = "lineage"


class Decision(StrEnum):
    """A person's verdict on one label of one column."""

    CONFIRMED = "confirmed"
    REJECTED = "rejected"


class Verdict(NamedTuple):
    column_id: int
    label: str
    decision: Decision | None  # None withdraws the one before


class Tag(NamedTuple):
    """A label that holds for a column, after people's verdicts are applied."""

    label: str
    origin: TagOrigin
    score: float
    reason: str
    path: str = ""
