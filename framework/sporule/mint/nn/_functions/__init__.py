"""The functions of `mint.nn.functional`, by family."""
