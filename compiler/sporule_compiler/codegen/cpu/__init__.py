"""The CPU back end: nests become `@njit` kernels with explicit vectors."""
