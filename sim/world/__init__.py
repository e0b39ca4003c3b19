"""The SimPy world: nodes, links and tasks, built from a scenario on the core."""
