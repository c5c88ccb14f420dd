"""What the back ends share: the code for the terms of a nest."""
