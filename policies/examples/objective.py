"""What a task costs. Use it with `objective: tardiness`."""

import sim


@sim.register("objective")
def tardiness(task):
    """The seconds by which it passed its deadline."""
    return max(task.arrival_s + task.elapsed_s - task.deadline_s, 0.0)
