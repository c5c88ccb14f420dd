"""Code generation in LLVM IR. What both devices share is here, and each device has a folder."""
