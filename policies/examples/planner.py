"""Places the steps of a graph. Use it with `policies: {planner: one_node}`."""

import sim


@sim.register("planner")
def one_node(task):
    """Keeps the steps together, as far as they can be, on the node where they would end first."""
    graph = task.graph
    choices = [graph.choices(step) for step in range(len(graph.names))]
    placements = [
        [node if node in allowed else allowed[0] for allowed in choices]
        for node in range(len(graph.nodes))
    ]
    return min(placements, key=graph.finish_s)
