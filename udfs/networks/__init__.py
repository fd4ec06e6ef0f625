"""What the neural models share. They learn in torch, and score in NumPy, which imports quickly."""
