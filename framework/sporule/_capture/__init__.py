"""Traces Python's branches, loops and built-in functions when they depend on tensors."""
