"""The intermediate representation: dimensions, values, graphs, and their printer and verifier."""
