"""Keeps a graph true to the Python state that its trace could read."""
