"""The models: Arrow in, a trained model out, and the SQL functions that score with it."""
