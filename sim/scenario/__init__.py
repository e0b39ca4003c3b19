"""What a scenario file can say, and how it is loaded and swept."""
