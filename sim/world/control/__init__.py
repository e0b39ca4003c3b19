"""Control by slots."""
