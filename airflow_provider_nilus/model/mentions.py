"""Which tables a text may name, when it cannot be traced."""

import re
from collections import defaultdict
from collections.abc import Iterable

_WORD = re.compile(r"\w+")


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


class Mentions:
    """It errs towards yes: case, quotes, schemas and the order of words are ignored.

    >>> Mentions([(1, "orders"), (2, "Order Lines"), (3, "order")]).of('FROM x."order lines"')
    {2, 3}
    """

    def __init__(self, names: Iterable[tuple[int, str]]) -> None:
        self._by_word: dict[str, list[tuple[frozenset[str], int]]] = defaultdict(list)
        for key, name in names:
            words = _words(name)
            self._by_word[max(words, key=len, default="")].append((words, key))

    def of(self, text: str) -> set[int]:
        words = _words(text)
        return {
            key
            for word in (*words, "")
            for needed, key in self._by_word.get(word, ())
            if needed <= words
        }
