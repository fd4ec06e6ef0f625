"""A simulated fleet. `hydro`, `wind` and `register` each tell one story, and each works alone.

Every name is invented. The same seed and size give the same data.
"""

MARKER = "SIMULATED.txt"
"""The file that marks a folder as the demo's own, and its data as simulated."""
