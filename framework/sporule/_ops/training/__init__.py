"""Optimizers' updates, sparse gradients and collectives."""
