"""The two papers' figures and claims, rebuilt from real runs."""
