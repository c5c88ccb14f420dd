"""Translates a graph to ONNX.

`preparation` first restates the graph, by the rules in `operators`, `recurrent`, `sorting`,
`suppression`, `updates` and `maths`. `writer` then makes nodes of its primitives, and `control` of
its host calls. `model` is the way in.
"""
