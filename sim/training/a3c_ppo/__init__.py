"""A3C-PPO and its baselines."""
