"""Task graphs: their shape, random ones, and the files that others publish them in."""
