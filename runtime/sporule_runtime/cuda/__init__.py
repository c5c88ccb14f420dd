"""Runs kernels on a GPU, or on a simulator of one."""
