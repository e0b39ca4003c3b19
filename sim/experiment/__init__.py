"""Sweeps, workers, the result folder and statistics."""
