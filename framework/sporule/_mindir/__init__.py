"""MindIR, MindSpore's file format for a graph and its weights. See docs/mindir.md."""
