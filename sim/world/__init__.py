"""The SimPy world: tasks, stations, radio and topology."""
