"""The detectors that ship with the product. Their parameters are in `model/plugins.toml`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from airflow_provider_nilus.model.inventory import TypeFamily
from airflow_provider_nilus.model.plugin_kinds import Role, baseline_kinds, own_params
from airflow_provider_nilus.model.tags import Label
from airflow_provider_nilus.pii.detector import Detector, FormatDetector, FreeTextDetector
from airflow_provider_nilus.pii.format import Format, Proof
from airflow_provider_nilus.pii.formats import contact, machines, money, national, people, places
from airflow_provider_nilus.pii.names import read_name
from airflow_provider_nilus.pii.vocabulary import GENERAL, NAME_WORDS, NameWords

_DIGITS = frozenset({TypeFamily.TEXT, TypeFamily.INTEGER, TypeFamily.DECIMAL})


def _numbered(name: str) -> NameWords:
    """Words for a kind of number that order numbers and versions can be mistaken for."""
    return NAME_WORDS[name]._replace(unlike=GENERAL["serials"])


def _kind(
    label: Label,
    formats: tuple[Format, ...],
    known: NameWords,
    families: frozenset[TypeFamily] = frozenset({TypeFamily.TEXT}),
    **more: Any,
) -> Callable[..., Detector]:
    def make(name: str, *, words: Sequence[str], min_share: float, min_distinct: int) -> Detector:
        said = known._replace(says=known.says | {"".join(read_name(w).words) for w in words})
        return FormatDetector(name, label, formats, min_share, min_distinct, said, families, **more)

    return make


email = _kind(
    Label.EMAIL,
    contact.EMAILS,
    NAME_WORDS["email"],
    loose_formats=(Format("email addresses", r"[^\s@]+@[^\s@]+", Proof.NAME),),
)
payment_card = _kind(
    Label.PAYMENT_CARD,
    money.CARDS,
    _numbered("payment_card"),
    _DIGITS,
    loose_formats=(Format("parts of card numbers", r"\d{3,4}", Proof.NAME),),
)
bank_account = _kind(
    Label.BANK_ACCOUNT,
    money.BANK_ACCOUNTS,
    NAME_WORDS["bank_account"],
    _DIGITS,
    loose_formats=(Format("account numbers", r"(?=(?:\D*\d){5})[\w ./-]{5,40}", Proof.NAME),),
)
national_id = _kind(Label.NATIONAL_ID, national.NATIONAL_IDS, _numbered("national_id"), _DIGITS)
ip_address = _kind(
    Label.IP_ADDRESS,
    machines.IP_ADDRESSES,
    _numbered("ip_address"),
    _DIGITS | {TypeFamily.BINARY},
)
device_id = _kind(
    Label.DEVICE_ID,
    machines.DEVICE_IDS,
    _numbered("device_id"),
    _DIGITS,
)
phone = _kind(
    Label.PHONE,
    contact.PHONES,
    _numbered("phone"),
    _DIGITS,
    sample_check=contact.is_scattered,
    min_share_among_alike=0.15,
)
credential = _kind(
    Label.CREDENTIAL,
    machines.CREDENTIALS,
    NAME_WORDS["credential"],
    frozenset({TypeFamily.TEXT, TypeFamily.BINARY}),
    loose_formats=(Format("secrets", r".{4,}", Proof.NAME),),
)
date_of_birth = _kind(
    Label.DATE_OF_BIRTH,
    people.BIRTH_DATES,
    NAME_WORDS["date_of_birth"],
    _DIGITS | {TypeFamily.DATE, TypeFamily.TIMESTAMP},
    sample_check=people.spans_lifetimes,
)
geo_coordinates = _kind(
    Label.GEO_COORDINATES,
    places.COORDINATES,
    NAME_WORDS["geo_coordinates"],
    _DIGITS | {TypeFamily.FLOAT, TypeFamily.GEOGRAPHY},
    loose_formats=(places.LOOSE_COORDINATES,),
)
postal_code = _kind(Label.POSTAL_CODE, places.POSTAL_CODES, _numbered("postal_code"), _DIGITS)
street_address = _kind(
    Label.STREET_ADDRESS,
    places.STREETS,
    NAME_WORDS["street_address"],
    loose_formats=(places.ADDRESS_LINE,),
)
person_name = _kind(
    Label.PERSON_NAME,
    people.NAMES,
    NAME_WORDS["person_name"],
    sample_check=people.names_people,
)
demographic = _kind(
    Label.DEMOGRAPHIC,
    people.DEMOGRAPHICS,
    NAME_WORDS["demographic"],
    frozenset({TypeFamily.TEXT, TypeFamily.INTEGER}),
    loose_formats=(Format("categories", r"[^\W\d_][^\d@]{0,60}|\d", Proof.NAME),),
    sample_check=people.names_groups,
)
age = _kind(
    Label.DEMOGRAPHIC,
    people.AGES,
    NAME_WORDS["age"]._replace(context=NAME_WORDS["person_name"].context),
    _DIGITS | {TypeFamily.FLOAT},
)


def free_text_pii(name: str, *, min_mention_share: float) -> Detector:
    return FreeTextDetector(name, NAME_WORDS["free_text_pii"], min_mention_share)


DETECTORS: tuple[Detector, ...] = tuple(
    kind.load()(kind.name, **own_params(kind.defaults))
    for kind in baseline_kinds()
    if kind.role is Role.DETECTOR
)

# For deciding what not to store, where a false alarm costs little: one name or street is enough.
WARY_DETECTORS = tuple(
    replace(detector, min_distinct=1)
    if isinstance(detector, FormatDetector)
    and detector.label in (Label.PERSON_NAME, Label.STREET_ADDRESS, Label.POSTAL_CODE)
    else detector
    for detector in DETECTORS
)
