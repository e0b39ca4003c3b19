"""Searches for a placement. Each returns the places of all of a workflow's steps."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim.graphs.placing import Outlook, Placing


def heft(placing: Placing, outlook: Outlook) -> list[int]:
    """Topcuoglu, Hariri and Wu (2002): by upward rank, each step into the gap where it ends
    first. Links are taken to carry any number of messages at once."""
    flow, workers, count = placing.flow, placing.hosts.workers, len(placing.nodes)
    places = placing.completed([0] * flow.size)
    ends_s = [0.0] * len(places)
    waits_s = [
        sum([outlook.waits_s[hop.station] for hop in route], 0.0) for route in placing.hosts.routes
    ]
    lanes = [
        [_Lane(outlook.waits_s[node]) for _ in range(min(workers[node], flow.size))]
        for node in range(count)
    ]
    for step in _by_rank(placing):
        best_s, best_time_s, best_lane = math.inf, 0.0, None
        for node in placing.choices(step) if step < flow.size else [places[step]]:
            ready_s, time_s = 0.0, placing.times_s[step][node] if step < flow.size else 0.0
            for message in flow.needed[step]:
                origin, sent_s = places[message.sender], ends_s[message.sender]
                if message.bits and origin != node:
                    sent_s = max(sent_s, waits_s[origin * count + node])
                ready_s = max(ready_s, sent_s + placing.send_s(message.bits, origin, node))
            start_s, lane = ready_s, None
            for other in lanes[node] if time_s else []:
                if (gap_s := other.gap_s(ready_s, time_s)) < start_s or lane is None:
                    start_s, lane = gap_s, other
                if start_s == ready_s:
                    break
            if start_s + time_s < best_s or best_s == math.inf:
                best_s, best_time_s, best_lane, places[step] = start_s + time_s, time_s, lane, node
        ends_s[step] = best_s
        if best_lane is not None:
            best_lane.take(best_s - best_time_s, best_s)
    return places


class _Lane:
    """The spans for which one worker is taken."""

    def __init__(self, backlog_s: float) -> None:
        self._starts_s, self._ends_s = [0.0], [backlog_s]

    def gap_s(self, ready_s: float, time_s: float) -> float:
        index = bisect_right(self._ends_s, ready_s)
        while index < len(self._ends_s) and ready_s + time_s > self._starts_s[index] + 1e-12:
            ready_s = self._ends_s[index]
            index += 1
        return ready_s

    def take(self, start_s: float, end_s: float) -> None:
        index = bisect_right(self._ends_s, start_s + 1e-12)
        if index and self._ends_s[index - 1] >= start_s - 1e-12:
            self._ends_s[index - 1] = end_s
        else:
            self._starts_s.insert(index, start_s)
            self._ends_s.insert(index, end_s)


def _by_rank(placing: Placing) -> list[int]:
    """By the mean time of the longest path from each step to the end."""
    flow, order = placing.flow, placing.flow.order()
    used = sorted({node for step in range(flow.size) for node in placing.choices(step)})
    pairs = [(one, other) for one in used for other in used if one != other]
    one_bit_s = sum([placing.send_s(1.0, a, b) for a, b in pairs], 0.0) / max(len(pairs), 1)
    two_bits_s = sum([placing.send_s(2.0, a, b) for a, b in pairs], 0.0) / max(len(pairs), 1)
    ranks = [0.0] * len(order)
    for step in reversed(order):
        after_s = 0.0
        for message in flow.sent[step]:
            sent_s = one_bit_s + (message.bits - 1) * (two_bits_s - one_bit_s)
            for receiver in message.receivers:
                after_s = max(after_s, ranks[receiver] + (sent_s if message.bits else 0.0))
        times_s = [t for t in placing.times_s[step] if t < math.inf] if step < flow.size else [0.0]
        ranks[step] = after_s + sum(times_s, 0.0) / len(times_s)
    keys = [(-round(ranks[step], 9), place, step) for place, step in enumerate(order)]
    return [key[2] for key in sorted(keys)]


def gathered(placing: Placing, node: int) -> list[int]:
    """Every step on one node or, if it cannot run there, on the first where it can."""
    times_s, steps = placing.times_s, range(placing.flow.size)
    return placing.completed(
        [node if times_s[step][node] < math.inf else placing.choices(step)[0] for step in steps]
    )


def exhaustive(placing: Placing, outlook: Outlook) -> list[int]:
    choices = [placing.choices(step) for step in range(placing.flow.size)]
    picks, places = [0] * len(choices), placing.completed([nodes[0] for nodes in choices])
    best, best_s = places, math.inf
    while True:
        if (time_s := placing.forecast(places, outlook)) < best_s:
            best, best_s = places.copy(), time_s
        for step, nodes in enumerate(choices):
            picks[step] = (picks[step] + 1) % len(nodes)
            places[step] = nodes[picks[step]]
            if picks[step]:
                break
        else:
            return best


def improved(placing: Placing, outlook: Outlook, effort: int) -> list[int]:
    """From the best of HEFT's and each single node's placement, move steps while that helps.

    `effort` bounds the steps and messages that are forecast, in all.
    """
    flow = placing.flow
    search = _Descent(placing, outlook, effort // (flow.size + len(flow.messages)))
    starts = [heft(placing, outlook)]
    starts += [gathered(placing, node) for node in range(len(placing.nodes))]
    ranked = sorted([(placing.forecast(places, outlook), places) for places in starts])
    best_s, best = ranked[0]
    for time_s, places in ranked:
        if (time_s := search.descend(places, time_s)) < best_s:
            best_s, best = time_s, places
    return best


class _Descent:
    """A move takes one step, or both ends of an edge, to another node."""

    def __init__(self, placing: Placing, outlook: Outlook, tries: int) -> None:
        self._placing, self._outlook, self._tries = placing, outlook, tries
        self._moves = [(step, step) for step in range(placing.flow.size)]
        self._moves += [(before, after) for before, after, _ in placing.edges]

    def descend(self, places: list[int], best_s: float) -> float:
        placing, moves = self._placing, self._moves
        index = in_vain = 0
        while in_vain < len(moves) and self._tries > 0:
            one, other = moves[index]
            index, in_vain = (index + 1) % len(moves), in_vain + 1
            for node in range(len(placing.nodes)):
                was, other_was = places[one], places[other]
                if node in (was, other_was):
                    continue
                if placing.times_s[one][node] + placing.times_s[other][node] == math.inf:
                    continue
                places[one] = places[other] = node
                self._tries -= 1
                if (time_s := placing.forecast(places, self._outlook)) < best_s:
                    best_s, in_vain = time_s, 0
                else:
                    places[one], places[other] = was, other_was
        return best_s
