"""Observers: what a run records, and the tables that it returns."""
