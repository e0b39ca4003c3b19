"""The result folder: what is written to it, and when."""
