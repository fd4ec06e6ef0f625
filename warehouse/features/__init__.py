"""The inputs of the condition models: hourly values of each tag, and their trends."""
