"""The compiler's driver, which takes a graph through every stage to a program that runs."""
