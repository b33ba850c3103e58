"""Where the builder's cards and wires lie."""

from collections.abc import Sequence
from dataclasses import dataclass

from airflow_provider_nilus.web.layers import Point, Wire, curve, lay_out

_WIDTH, _HEIGHT = 172, 62
_GAP = 64
_FINALIZER_GAP = 56


@dataclass(frozen=True)
class DrawnWire:
    source: str
    target: str
    path: str  # in SVG's notation


@dataclass(frozen=True)
class TaskDrawing:
    corners: dict[str, Point]  # each card's top left, in reading order
    wires: list[DrawnWire]
    card_size: Point = (_WIDTH, _HEIGHT)


def draw(
    names: Sequence[str], edges: Sequence[tuple[str, str]], finalizer: str | None
) -> TaskDrawing:
    """The finalizer lies apart, below the rest. An edge that lacks a card is left out."""
    members = [name for name in dict.fromkeys(names) if name != finalizer]
    key = {name: index for index, name in enumerate(members)}
    drawn = [(source, target) for source, target in edges if source in key and target in key]
    wires = [Wire(key[source], _HEIGHT / 2, key[target], _HEIGHT / 2) for source, target in drawn]
    layout = lay_out(dict.fromkeys(key.values(), _HEIGHT), wires, _WIDTH, _GAP)
    corners = {members[k]: at for k, at in sorted(layout.corners.items(), key=lambda c: c[1])}
    if finalizer is not None and finalizer in names:
        right = max((x for x, _ in corners.values()), default=0)
        bottom = max((y for _, y in corners.values()), default=0) + _HEIGHT
        corners[finalizer] = (right, bottom + _FINALIZER_GAP)
    paths = map(curve, layout.routes)
    return TaskDrawing(corners, [DrawnWire(*e, p) for e, p in zip(drawn, paths, strict=True)])
