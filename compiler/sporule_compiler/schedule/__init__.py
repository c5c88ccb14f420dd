"""From a graph to loop nests over buffers: layout, lowering, fusion and the memory plan.

Nothing here knows the device.
"""
