"""The figures and claims of the A3C-PPO paper."""
