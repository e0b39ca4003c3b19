"""Handing replications to workers, and going on with an interrupted run."""
