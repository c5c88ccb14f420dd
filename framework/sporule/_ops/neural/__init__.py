"""The ops behind the layers of neural networks."""
