"""Passes from a graph to an equivalent graph."""
