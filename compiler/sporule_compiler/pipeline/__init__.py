"""The way from a graph to something that runs."""
