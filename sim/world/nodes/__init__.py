"""Nodes: where they are, what they draw, and when they are down."""
