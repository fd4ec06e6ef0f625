"""Training the forecaster of the index."""
