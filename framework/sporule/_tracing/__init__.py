"""From Python functions on Tensors to graphs, and from graphs to cached, runnable plans."""
