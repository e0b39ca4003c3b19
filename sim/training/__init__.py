"""Trainers for the learned policies. They need the `train` extra."""
