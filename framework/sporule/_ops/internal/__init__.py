"""Ops that MindSpore keeps under private paths, and that programs import from there."""
