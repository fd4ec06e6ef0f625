"""Answers to the questions that tools ask about the schema."""
