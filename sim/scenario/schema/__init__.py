"""Each section of a scenario, and the checks across them."""
