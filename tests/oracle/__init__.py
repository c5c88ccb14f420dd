"""Comparisons with real MindSpore."""
