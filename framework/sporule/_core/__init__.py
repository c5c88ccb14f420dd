"""What every other part is built on: tensors, checks of arguments, the trace and its plans."""
