"""Ops that make, cut, join, index, sort and overwrite tensors."""
