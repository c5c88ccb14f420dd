"""From a graph to a graph: gradients, batching, control flow and the optimising passes."""
