"""Programs that generate the type stubs. They are not installed."""
