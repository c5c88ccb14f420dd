"""Races Sporule against PyTorch and JAX. Run `python -m benchmarks.race --help`."""
