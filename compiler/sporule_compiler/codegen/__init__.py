"""All that emits LLVM IR: what both devices share, and a folder for each."""
