"""Quality and speed beside the best alternative. `python -m benchmarks NAME…` runs some."""
