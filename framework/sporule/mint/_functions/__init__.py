"""The functions of `mint`, by family. Each public name that a module defines is exported."""
