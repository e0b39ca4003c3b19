"""Orders a queue. Use it with `policies: {scheduler: least_slack}`."""

import sim


@sim.register("scheduler")
def least_slack(waiting, now_s):
    """The task with the least time to spare, among those that can still be on time."""
    hopeful = [task for task in waiting if now_s + task.service_s <= task.due_s]
    return min(hopeful or waiting, key=lambda task: task.due_s - task.service_s)
