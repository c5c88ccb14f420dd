"""The compiler: a typed graph of primitives goes in, and a program of native kernels comes out."""
