"""Training the defect model, and storing what it says."""
