"""The one scorer of tree models: `convert` makes a `forest.Forest` of what a library trained."""
