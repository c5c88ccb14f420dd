"""Functions of functions: gradients, `vmap`, and ops that users define."""
