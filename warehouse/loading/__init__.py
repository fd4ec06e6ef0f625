"""From a plant's exports to the six input tables."""
