"""A task's steps and the messages between them, with its input and its result as steps too."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

if TYPE_CHECKING:
    from sim.graphs.graph import Graph


@final
class Message:
    """It is sent once to each other node that runs a receiver."""

    def __init__(self, number: int, sender: int, bits: float, receivers: list[int]) -> None:
        self.number, self.sender, self.bits, self.receivers = number, sender, bits, receivers


@final
class Workflow:
    """The `size` steps that do work come first. The others stay on the source, but for `end`,
    which is where the result is wanted."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.size = len(names)
        self.start, self.end = self.size, self.size + 1
        self.messages: list[Message] = []
        self.sent: list[list[Message]] = [[] for _ in range(self.size + 2)]
        self.needed: list[list[Message]] = [[] for _ in range(self.size + 2)]
        self._gates: dict[int, int] = {}

    def send(self, sender: int, bits: float, receivers: list[int]) -> None:
        message = Message(len(self.messages), sender, bits, receivers)
        self.messages.append(message)
        self.sent[sender].append(message)
        for receiver in receivers:
            self.needed[receiver].append(message)

    def send_after(self, before: list[int], bits: float, receiver: int) -> None:
        """From the source, once those steps have ended."""
        gate = self._gates[receiver] = len(self.sent)
        self.sent.append([])
        self.needed.append([])
        for step in before or [self.start]:
            self.send(step, 0.0, [gate])
        self.send(gate, bits, [receiver])

    def close(self, firsts: list[int], input_bits: float, result_bits: float) -> None:
        """Every first step needs the input, and the last steps share the result equally."""
        self.send(self.start, input_bits, firsts)
        lasts = [step for step in range(self.size) if self._is_last(step)]
        for step in lasts:
            if result_bits or not self.sent[step]:
                self.send(step, result_bits / len(lasts), [self.end])

    def _is_last(self, step: int) -> bool:
        return all(message.receivers == [self.end] for message in self.sent[step])

    def order(self) -> list[int]:
        """Each step after all that it needs."""
        order = [self.start]
        for step in range(self.size):
            if step in self._gates:
                order.append(self._gates[step])
            order.append(step)
        order.append(self.end)
        return order


def workflow_of(graph: Graph, input_bits: float, result_bits: float) -> Workflow:
    flow = Workflow(list(graph.names))
    for before, after, bits in graph.edges:
        flow.send(before, bits, [after])
    firsts = [step for step in range(flow.size) if not flow.needed[step]]
    for step in range(flow.size):
        if bits := graph.inputs[step]:
            flow.send(flow.start, bits, [step])
        if bits := graph.results[step]:
            flow.send(step, bits, [flow.end])
    flow.close(firsts, input_bits, result_bits)
    return flow
