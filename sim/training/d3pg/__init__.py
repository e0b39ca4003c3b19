"""D3PG-Light and its baselines."""
