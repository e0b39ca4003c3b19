"""Tasks: when they come, what they could do, and the plan that each follows."""
