"""Where editors find the methods that the op table attaches to Tensor."""


class TensorMethods:
    """Empty at run time. `make stubs` declares each method in `tensor_methods.pyi`."""

    __slots__ = ()
