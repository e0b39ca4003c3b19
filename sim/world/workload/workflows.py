"""Each task's workflow and the work in its steps: written out, read from a file, or drawn."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, final

from sim.graphs.random import draw
from sim.graphs.workflow import Workflow, workflow_of
from sim.scenario.schema.graphs import ALL, SOURCE, GraphFile, RandomGraph

if TYPE_CHECKING:
    import numpy as np

    from sim.inputs.drawn import Distribution
    from sim.scenario.schema.graphs import Step
    from sim.scenario.schema.settings import Settings
    from sim.world.nodes.node import Node
    from sim.world.workload.kind import Kind, Sizes


@final
class Job:
    """One task's steps. Each has cycles, or else seconds by group or a model."""

    def __init__(self, flow: Workflow, cycles: list[float]) -> None:
        self.flow, self.cycles = flow, cycles
        self.steps: list[Step] = []
        self.times_s: list[dict[str, float]] = []

    def work_s(self, node: Node, is_source: bool, settings: Settings) -> list[float]:
        """Of each step at the node's top frequency; infinite where it may not run."""
        frequency_hz = node.max_frequency_hz
        work_s = [cycles / frequency_hz if frequency_hz else math.inf for cycles in self.cycles]
        names = [SOURCE, node.group, ALL] if is_source else [node.group, ALL]
        for place, step in enumerate(self.steps):
            if step.run_on and step.run_on not in names:
                work_s[place] = math.inf
            elif step.model:
                profile = settings.profile_on(step.model, node.spec)
                work_s[place] = profile.total_s if profile else math.inf
            elif times_s := self.times_s[place]:
                work_s[place] = (
                    [times_s[name] for name in names if name in times_s] or [math.inf]
                )[0]
        return work_s


@final
class Jobs:
    """For one node's tasks of one class, one after another."""

    def __init__(self, kind: Kind, rng: np.random.Generator) -> None:
        self._rng, self._graph = rng, kind.spec.graph
        self._steps: dict[str, Step] = kind.spec.steps or {}
        laws = [law for step in self._steps.values() for law in step.laws()]
        is_drawn = isinstance(self._graph, RandomGraph) or not all(law.is_constant for law in laws)
        self.is_constant = kind.is_constant and not is_drawn
        self._only: Job | None = None

    def next(self, sizes: Sizes) -> Job:
        job = self._only or self._make(sizes[0], sizes[3])
        self._only = job if self.is_constant else None
        return job

    def _drawn(self, law: Distribution | None) -> float:
        if law is None:
            return 0.0
        return float(law.mean if law.is_constant else law.draw(self._rng, 1)[0])

    def _make(self, input_bits: float, result_bits: float) -> Job:
        spec = self._graph
        if spec is None:
            return self._written(input_bits, result_bits)
        if isinstance(spec, GraphFile):
            graph = spec.read()
        else:
            size, cycles = round(self._drawn(spec.steps)), self._drawn(spec.cycles)
            bits = spec.ccr * cycles / spec.frequency * spec.rate
            graph = draw(self._rng, size, spec.width, spec.density, cycles, bits)
        return Job(workflow_of(graph, input_bits, result_bits), list(graph.cycles))

    def _written(self, input_bits: float, result_bits: float) -> Job:
        flow, steps = Workflow(list(self._steps)), list(self._steps.values())
        place = {name: index for index, name in enumerate(flow.names)}
        before = [[place[name] for name in dict.fromkeys(step.after)] for step in steps]
        after: list[list[int]] = [[] for _ in steps]
        for index, needed in enumerate(before):
            for other in needed:
                after[other].append(index)
        for index, step in enumerate(steps):
            outputs = step.output or {}
            if ALL in outputs or not outputs:
                flow.send(index, self._drawn(outputs.get(ALL)), after[index] or [flow.end])
            else:
                for other in after[index]:
                    flow.send(index, self._drawn(outputs.get(flow.names[other])), [other])
            if step.input:
                flow.send_after(before[index], self._drawn(step.input), index)
        flow.close(
            [index for index, needed in enumerate(before) if not needed], input_bits, result_bits
        )
        job = Job(flow, [self._drawn(step.cycles) for step in steps])
        job.steps = steps
        job.times_s = [{k: self._drawn(law) for k, law in (s.time or {}).items()} for s in steps]
        return job
