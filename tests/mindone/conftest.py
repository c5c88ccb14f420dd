"""These tests need mindone, which `make mindone` installs. Without it they fail."""

import os

# No test may reach for the network.
os.environ["HF_HUB_OFFLINE"] = "1"
