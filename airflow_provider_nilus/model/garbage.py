"""Keep Python's garbage collector out of the way of work that holds many small values."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 50_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """At its usual pace, the collector spends up to half of such work on finding no cycle."""
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
