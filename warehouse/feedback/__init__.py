"""The manager's answers to recommendations: recording them, and loading them."""
