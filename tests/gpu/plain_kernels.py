"""Kernels for the ladder, as any user of Numba would write them."""

from numba import cuda


@cuda.jit
def double(x):
    place = cuda.grid(1)
    if place < x.size:
        x[place] += x[place]


@cuda.jit
def square(x, out):
    place = cuda.grid(1)
    if place < x.size:
        out[place] = x[place] * x[place]
