"""The op table. `table.py` is the registry, and each folder holds one family of ops."""
