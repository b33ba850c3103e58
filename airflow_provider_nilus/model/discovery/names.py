"""Names in rules: any letter case, with `*` for any run of characters."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_, or_

ANY = "*"
_IN_FULL = 10**9  # more than any pattern's count of characters


def folded(names: Iterable[str]) -> tuple[str, ...]:
    """As the functions here take them. No names at all mean any name.

    >>> folded(["Hr", "HR", "a*"]), folded([])
    (('a*', 'hr'), ('*',))
    """
    return tuple(sorted({name.casefold() for name in names})) or (ANY,)


def weight(pattern: str) -> int:
    """
    >>> weight("hr") > weight("hr_eu*") > weight("hr*") > weight("*") == 0
    True
    """
    return len(pattern) - pattern.count(ANY) if ANY in pattern else _IN_FULL


def fits(pattern: str, name: str) -> bool:
    """
    >>> fits("a*b*c", "abxbc"), fits("ab*ba", "aba"), fits("a", "ab")
    (True, False, False)
    """
    if ANY not in pattern:
        return pattern == name
    start, *middle, end = pattern.split(ANY)
    at, stop = len(start), len(name) - len(end)
    if at > stop or not name.startswith(start) or not name.endswith(end):
        return False
    for part in middle:
        if (found := name.find(part, at, stop)) < 0:
            return False
        at = found + len(part)
    return True


def best_weight(patterns: Iterable[str], name: str) -> int | None:
    return max((weight(pattern) for pattern in patterns if fits(pattern, name)), default=None)


class NameIndex:
    """Finds which of many lists a name fits, without trying each. A set of lists is a bit mask."""

    def __init__(self, lists: Sequence[Iterable[str]]) -> None:
        self._lists = lists
        self.masks: dict[str, int] = {}
        for place, patterns in enumerate(lists):
            for pattern in patterns:
                self.masks[pattern] = self.masks.get(pattern, 0) | 1 << place
        # Wildcards go by their fixed start or end, or lacking both, by their longest inner part.
        self._by_cut: dict[tuple[int, int | None], dict[str, list[str]]] = {}
        self._by_length: dict[int, dict[str, list[str]]] = {}
        for pattern in filter(lambda each: ANY in each, self.masks):
            start, *inner, end = pattern.split(ANY)
            if (text := max(start, end, key=len)) or not any(inner):
                cut = (0, len(text)) if text == start else (-len(text), None)
                by_text = self._by_cut.setdefault(cut, {})
            else:
                text = max(inner, key=len)
                by_text = self._by_length.setdefault(len(text), {})
            by_text.setdefault(text, []).append(pattern)

    def patterns_for(self, name: str, among: int = -1) -> tuple[str, ...]:
        """Those that it fits, of the lists in the mask `among`."""
        likely = [name] if name in self.masks else []
        for (start, stop), by_text in self._by_cut.items():
            likely += by_text.get(name[start:stop], ())
        for length, by_text in self._by_length.items():
            for start in range(len(name) - length + 1):
                likely += by_text.get(name[start : start + length], ())
        return tuple(each for each in likely if self.masks[each] & among and fits(each, name))

    def mask_of(self, patterns: Iterable[str]) -> int:
        mask = 0
        for pattern in patterns:
            mask |= self.masks[pattern]
        return mask

    def ties(self) -> list[int]:
        """For each list, the lists with a pattern that weighs as one of its own and shares a name.

        >>> [places(mask) for mask in NameIndex([["ab*"], ["*cd"], ["cd*"], ["a*"]]).ties()]
        [[0, 1], [0, 1, 2], [1, 2], [3]]
        """
        tied = dict(self.masks)
        by_weight = defaultdict(list)
        for pattern in self.masks:
            if ANY in pattern:
                by_weight[weight(pattern)].append(pattern)
        for patterns in by_weight.values():
            starts = _prefix_kin([pattern.partition(ANY)[0] for pattern in patterns])
            ends = _prefix_kin([pattern.rpartition(ANY)[2][::-1] for pattern in patterns])
            kin = list(map(and_, starts, ends))
            lists = {each: self.mask_of(patterns[n] for n in places(each)) for each in set(kin)}
            tied |= {pattern: lists[each] for pattern, each in zip(patterns, kin, strict=True)}
        return [reduce(or_, (tied[pattern] for pattern in each)) for each in self._lists]


def _prefix_kin(texts: list[str]) -> list[int]:
    """For each text, those that it starts with or that start with it."""
    equal: dict[str, int] = defaultdict(int)
    longer: dict[str, int] = defaultdict(int)
    for place, text in enumerate(texts):
        equal[text] |= 1 << place
        for length in range(len(text)):
            longer[text[:length]] |= 1 << place
    return [
        reduce(or_, (equal.get(text[:length], 0) for length in range(len(text) + 1)), longer[text])
        for text in texts
    ]


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def places(mask: int) -> list[int]:
    """
    >>> places(0b1010)
    [1, 3]
    """
    found = []
    while mask:
        found.append(lowest(mask))
        mask &= mask - 1
    return found
