"""Training the models of the time that remains."""
