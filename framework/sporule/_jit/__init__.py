"""`jit`: the cache of graphs, and what chooses among them."""
