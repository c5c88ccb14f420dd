"""Ops that resize and sample images, and that work on boxes."""
