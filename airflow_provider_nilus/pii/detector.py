"""What a detector is, and the two kinds that the built-in ones are made of."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

from airflow_provider_nilus.model.inventory import TypeFamily
from airflow_provider_nilus.model.tags import Finding, Label
from airflow_provider_nilus.pii.format import Format, Proof
from airflow_provider_nilus.pii.names import Name
from airflow_provider_nilus.pii.text import identifiers_in, mentions_in
from airflow_provider_nilus.pii.vocabulary import GENERAL, NameWords

# A format is tried on this many distinct values, and given up when the first few all miss.
_MOST_TRIED = 60
_FIRST_TRIED = 12


class Evidence(NamedTuple):
    table: Name  # for a nested field, what holds it
    name: Name
    family: TypeFamily
    values: Sequence[str]  # distinct, without blanks, placeholders and masked values


class Detector(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, evidence: Evidence) -> Finding | None: ...


class _Naming(NamedTuple):
    term: str
    is_certain: bool


class _Fit(NamedTuple):
    share: float
    title: str

    def __str__(self) -> str:
        return f"{self.share:.0%} of the sampled values are {self.title}"


@dataclass(frozen=True, slots=True)
class FormatDetector:
    """Finds columns whose values are all of one kind, from their name, type and format."""

    name: str
    label: Label
    formats: tuple[Format, ...]
    # What values need in order to prove the label under a name that says nothing.
    min_share: float
    min_distinct: int
    words: NameWords = NameWords()  # noqa: RUF009
    families: frozenset[TypeFamily] = frozenset({TypeFamily.TEXT})
    # Formats that count only under a name that leaves no doubt.
    loose_formats: tuple[Format, ...] = ()
    sample_check: Callable[[Sequence[str]], bool] = bool
    # This share of sure values is enough if nearly all the others have a plausible format.
    min_share_among_alike: float = 1

    def judge(self, evidence: Evidence) -> Finding | None:
        if evidence.family not in self.families and evidence.family is not TypeFamily.OTHER:
            return None
        values = evidence.values[:_MOST_TRIED]
        naming = self._naming(evidence)
        if naming is None:
            return self._judge_by_values(evidence.name, values)
        said = f'the name says "{naming.term}"'
        if not values:
            # Of two labels in a name, the later is the subject: `address_zip`.
            is_last = evidence.name.terms[naming.term][1] == len(evidence.name.words)
            score = 0.7 if is_last else 0.65
            return Finding(self.label, score, said) if naming.is_certain else None
        if (proven := self._proven(values)) and proven.share >= min(0.5, self.min_share):
            return Finding(self.label, round(0.9 + proven.share / 10, 2), f"{said}, and {proven}")
        formats = self.formats + (self.loose_formats if naming.is_certain else ())
        fit = _fit(formats, values)
        if fit and fit.share >= (0.5 if naming.is_certain else 0.8):
            score = (0.7 if naming.is_certain else 0.6) + fit.share / 10
            return Finding(self.label, round(score, 2), f"{said}, and {fit}")
        return None

    def _naming(self, evidence: Evidence) -> _Naming | None:
        name, words = evidence.name, self.words
        terms = [
            term
            for term in name.terms
            if (term in words.says or term in words.hints or term in words.vague)
            and not name.is_only_about(term)
        ]
        for term in terms:
            if term in words.says:
                return _Naming(term, is_certain=True)
        for term in terms:
            others = [word for word in name.beside(term) if len(word) > 1]
            if not words.unlike.isdisjoint(others):
                continue
            # `customers.name` is a customer's name, but `customers.plan_name` is not.
            specific = [w for w in others if w in words.context or w not in GENERAL["fillers"]]
            subjects = specific or [w for w in evidence.table.words if w not in GENERAL["fillers"]]
            if term in words.vague and subjects and subjects[-1] in words.context:
                return _Naming(term, is_certain=True)
            if term in words.hints:
                return _Naming(term, is_certain=False)
        return None

    def _judge_by_values(self, name: Name, values: Sequence[str]) -> Finding | None:
        if not values or not self.words.unlike.isdisjoint(name.terms):
            return None
        proven = self._proven(values)
        if proven and self._is_enough(proven.share, values) and self.sample_check(values):
            return Finding(self.label, round(0.7 + proven.share / 5, 2), str(proven))
        return None

    def _is_enough(self, share: float, values: Sequence[str]) -> bool:
        if share >= self.min_share:
            return True
        if share < self.min_share_among_alike:
            return False
        sure = _fit([form for form in self.formats if form.proof is Proof.VALUE], values)
        is_anchored = sure is not None and sure.share >= self.min_share_among_alike
        alike = _fit(self.formats, values) if is_anchored else None
        return alike is not None and alike.share >= 0.9

    def _proven(self, values: Sequence[str]) -> _Fit | None:
        """Formats that chance can satisfy count one at a time, or their chances would add up."""
        sure = [form for form in self.formats if form.proof is Proof.VALUE]
        best = _fit(sure, values)
        if len(values) < self.min_distinct or (best and best.share > 0.9):
            return best
        fits = [best]
        for form in self.formats:
            if form.proof is Proof.COLUMN and any(map(form.fits, values[:_FIRST_TRIED])):
                fits.append(_fit([*sure, form], values))
        return max(filter(None, fits), default=None)


def _fit(formats: Sequence[Format], values: Sequence[str]) -> _Fit | None:
    titles: Counter[str] = Counter()
    for tried, value in enumerate(values):
        if tried == _FIRST_TRIED and not titles:
            break
        for form in formats:
            if form.fits(value):
                titles[form.title] += 1
                break
    return _Fit(titles.total() / len(values), titles.most_common(1)[0][0]) if titles else None


@dataclass(frozen=True, slots=True)
class FreeTextDetector:
    """Finds personal data inside longer text. One identifier in the whole sample is enough."""

    name: str
    words: NameWords
    # Names and streets also occur in titles and descriptions, so they must be common.
    min_mention_share: float

    def judge(self, evidence: Evidence) -> Finding | None:
        texts = [value for value in evidence.values if " " in value or "@" in value]
        is_named = not self.words.hints.isdisjoint(evidence.name.terms)
        prose = list(islice(filter(_is_prose, texts), _MOST_TRIED))
        if not (prose or is_named or any(text.count(" ") > 1 for text in texts)):
            texts = [text for text in texts if "@" in text]
        found = next((form for text in texts for form in identifiers_in(text)), None)
        if found is None:
            mentions = [form for text in prose if (form := next(mentions_in(text), None))]
            if len(mentions) < max(2, self.min_mention_share * len(prose)):
                return None
            found = mentions[0]
        reason = f"the sampled text contains {found.title}"
        return Finding(Label.FREE_TEXT_PII, 0.68 if is_named else 0.6, reason)


def _is_prose(text: str) -> bool:
    """Titles, addresses and lists of names are mostly capitalised; sentences are not."""
    words = text.split()
    return len(words) > 3 and sum(map(str.islower, words)) >= 0.4 * len(words)
