"""The search behind `plan`."""
