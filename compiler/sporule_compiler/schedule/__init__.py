"""Turns a graph into loop nests over buffers: layout, lowering, fusion and the memory plan.

Both back ends start from these nests.
"""
