"""The engine: a task is a graph of steps, and stations serve steps.

It knows nothing of geometry, scenarios or policies. Times without a unit are whole nanoseconds.
Read it in this order: step, plan, station, queues, clock, engine.
"""
