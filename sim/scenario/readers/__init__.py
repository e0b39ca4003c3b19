"""The files that users bring: tracks, missions, traces and orbits."""
