"""What compiled code needs to run: memory, the kernel cache, the thread pool and the executor."""
