"""Products, matrix decompositions, complex numbers and Fourier transforms."""
