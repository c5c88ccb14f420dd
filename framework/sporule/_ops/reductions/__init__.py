"""Ops that summarise a tensor along some axes."""
