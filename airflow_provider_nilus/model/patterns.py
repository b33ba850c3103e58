"""Users' regular expressions, run by RE2, whose time is linear in the length of the text."""

from collections.abc import Callable
from functools import lru_cache

_LONGEST = 1000


@lru_cache(maxsize=4096)
def searcher(pattern: str, *, any_case: bool = False) -> Callable[[str], bool]:
    """Whether `pattern` occurs in a text. Raises `ValueError` if RE2 cannot run it.

    >>> searcher("^(a+)+$")("a" * 100 + "!"), searcher("[0-9]{2}")("E12")
    (False, True)
    """
    import re2  # most projects have no pattern, and parsing their DAGs need not load it

    if len(pattern) > _LONGEST:
        raise ValueError(f"must have {_LONGEST:,} characters at most")
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not any_case
    options.never_capture = True
    try:
        compiled = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        raise ValueError(
            "must be a regular expression without lookaround or backreferences "
            f"({error.args[0].decode(errors='replace')})"
        ) from None
    return lambda text: compiled.search(text.encode(errors="replace")) is not None
