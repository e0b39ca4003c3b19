"""Pure functions on floats and arrays: channels, motion, orbits, energy and the ISCC slot."""
