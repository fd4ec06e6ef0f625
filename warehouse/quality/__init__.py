"""Data quality: what is wrong with the readings, as against with the equipment."""
