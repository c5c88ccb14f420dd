"""The layers of `mint.nn`, by family."""
