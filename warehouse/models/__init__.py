"""The life of a model: training it, recording its versions and choosing the one that serves."""
