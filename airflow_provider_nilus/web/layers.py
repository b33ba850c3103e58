"""Lay a directed graph out in layers, left to right. It knows boxes and wires, not lineage.

A wire that passes a layer gets a lane there, which is placed like a box, so no wire crosses a box.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

BOX_WIDTH = 232
LAYER_GAP = 112
_BOX_MARGIN = 11
_LANE_MARGIN = 3
_SWEEPS = 6

Point = tuple[float, float]


class Wire(NamedTuple):
    """From one box's right edge to another's left, each at a distance below the box's top."""

    source: int
    source_port: float
    target: int
    target_port: float


class Layout(NamedTuple):
    corners: dict[int, Point]  # each box's top left
    routes: list[list[Point]]  # for each wire: its start, both ends of each lane, its end


@dataclass(eq=False, slots=True)
class _Slot:
    layer: int
    height: float = 0
    margin: float = _LANE_MARGIN
    x: float = 0
    top: float = 0
    # Each is (own port, the other slot, its port).
    left: "list[tuple[float, _Slot, float]]" = field(default_factory=list)
    right: "list[tuple[float, _Slot, float]]" = field(default_factory=list)
    beside: "list[tuple[float, _Slot, float]]" = field(default_factory=list)


def lay_out(
    heights: Mapping[int, float],
    wires: Sequence[Wire],
    width: float = BOX_WIDTH,
    gap: float = LAYER_GAP,
) -> Layout:
    """A cycle is opened at its first box in `heights`, and the wire that closes it runs back."""
    layer_of = _layers(list(heights), wires)
    boxes = {key: _Slot(layer_of[key], height, _BOX_MARGIN) for key, height in heights.items()}
    lanes = [_thread(wire, boxes[wire.source], boxes[wire.target]) for wire in wires]
    by_layer = defaultdict(list)
    for slot in (*boxes.values(), *(lane for each in lanes for lane in each)):
        slot.x = slot.layer * (width + gap)
        by_layer[slot.layer].append(slot)
    _arrange([by_layer[layer] for layer in sorted(by_layer)])
    return Layout(
        {key: (box.x, box.top) for key, box in boxes.items()},
        [
            _route(wire, boxes[wire.source], own, boxes[wire.target], width)
            for wire, own in zip(wires, lanes, strict=True)
        ],
    )


def curve(route: list[Point]) -> str:
    """Straight along lanes, and curved in the gaps between layers."""
    steps = ["M{:g} {:g}".format(*route[0])]
    for index, ((x0, y0), (x1, y1)) in enumerate(pairwise(route)):
        if index % 2:
            steps.append(f"H{x1:g}")
            continue
        turn = LAYER_GAP / 3 if index == 0 else -LAYER_GAP / 3
        bend = x0 + turn if x0 == x1 else (x0 + x1) / 2
        steps.append(f"C{bend:g} {y0:g} {bend:g} {y1:g} {x1:g} {y1:g}")
    return "".join(steps)


def _layers(keys: list[int], wires: Sequence[Wire]) -> dict[int, int]:
    successors: dict[int, dict[int, None]] = {key: {} for key in keys}
    for wire in wires:
        successors[wire.source][wire.target] = None
    order = _flow_order(successors)
    place = {key: index for index, key in enumerate(order)}
    onward = {key: [to for to in successors[key] if place[to] > place[key]] for key in keys}
    layer, fed_by = dict.fromkeys(keys, 0), dict.fromkeys(keys, 0)
    for key in order:
        for to in onward[key]:
            layer[to] = max(layer[to], layer[key] + 1)
            fed_by[to] += 1
    for key in reversed(order):  # moving these right shortens more wires than it stretches
        if len(onward[key]) > fed_by[key]:
            layer[key] = min(layer[to] for to in onward[key]) - 1
    return layer


def _flow_order(successors: Mapping[int, Mapping[int, None]]) -> list[int]:
    """Depth first, so that only a wire that closes a cycle points to an earlier box."""
    finished, seen = [], set()
    for start in successors:
        stack = [] if start in seen else [(start, iter(successors[start]))]
        seen.add(start)
        while stack:
            following = next((key for key in stack[-1][1] if key not in seen), None)
            if following is None:
                finished.append(stack.pop()[0])
            else:
                seen.add(following)
                stack.append((following, iter(successors[following])))
    return finished[::-1]


def _thread(wire: Wire, source: _Slot, target: _Slot) -> list[_Slot]:
    """The wire's lanes, left to right. One that runs back also passes its own two boxes."""
    if source.layer < target.layer:
        lanes = [_Slot(layer) for layer in range(source.layer + 1, target.layer)]
        stops = [(source, wire.source_port), *((n, 0) for n in lanes), (target, wire.target_port)]
    else:
        lanes = [_Slot(layer) for layer in range(target.layer, source.layer + 1)]
        stops = [(lane, 0) for lane in lanes]
        lanes[0].beside.append((0, target, -_BOX_MARGIN))
        lanes[-1].beside.append((0, source, -_BOX_MARGIN))
    for (left, left_port), (right, right_port) in pairwise(stops):
        left.right.append((left_port, right, right_port))
        right.left.append((right_port, left, left_port))
    return lanes


def _arrange(layers: list[list[_Slot]]) -> None:
    """Sort each layer by where its wires pull it, and keep the sweep with the fewest crossings."""
    for layer in layers:
        _stack(layer, dict.fromkeys(layer, 0))
    attempts = []
    for sweep in range(_SWEEPS):
        is_rightward = sweep % 2 == 0
        for layer in layers if is_rightward else reversed(layers):
            wanted = {s: _pull(s, s.left if is_rightward else s.right) for s in layer}
            layer.sort(key=lambda slot: wanted[slot] + slot.height / 2)
            _stack(layer, wanted)
        attempts.append((_crossings(layers), {s: s.top for layer in layers for s in layer}))
    _, tops = min(reversed(attempts), key=lambda attempt: attempt[0])
    for layer in layers:
        layer.sort(key=tops.__getitem__)
        _stack(layer, tops)
    for layer in (*layers, *reversed(layers)):
        _stack(layer, {slot: _pull(slot, slot.left + slot.right) for slot in layer})


def _pull(slot: _Slot, links: list[tuple[float, _Slot, float]]) -> float:
    """The top at which these wires would be level, on average."""
    tops = [other.top + port - own for own, other, port in links + slot.beside]
    return sum(tops) / len(tops) if tops else slot.top


def _stack(layer: list[_Slot], wanted: Mapping[_Slot, float]) -> None:
    """Keep the order, and come as near to the wanted tops as is possible without overlap.

    Slots that would overlap join into a run, which lies at the mean of what its slots want.
    """
    offsets, bottom = [], 0.0
    runs: list[tuple[float, int]] = []
    for slot in layer:
        offsets.append(bottom + slot.margin)
        bottom += slot.height + 2 * slot.margin
        total, count = wanted[slot] - offsets[-1], 1
        while runs and runs[-1][0] / runs[-1][1] > total / count:
            earlier_total, earlier_count = runs.pop()
            total, count = total + earlier_total, count + earlier_count
        runs.append((total, count))
    shifts = (round(total / count) for total, count in runs for _ in range(count))
    for slot, offset, shift in zip(layer, offsets, shifts, strict=True):
        slot.top = offset + shift


def _crossings(layers: list[list[_Slot]]) -> int:
    count = 0
    for layer in layers:
        spans = sorted((s.top + own, to.top + port) for s in layer for own, to, port in s.right)
        ends: list[float] = []
        for _, end in spans:
            count += len(ends) - bisect_right(ends, end)
            insort(ends, end)
    return count


def _route(
    wire: Wire, source: _Slot, lanes: list[_Slot], target: _Slot, width: float
) -> list[Point]:
    passing = [(lane.x + across, lane.top) for lane in lanes for across in (0, width)]
    if source.layer >= target.layer:
        passing.reverse()
    start = source.x + width, source.top + wire.source_port
    return [start, *passing, (target.x, target.top + wire.target_port)]
