"""These tests need mindone, which `make mindone` installs. Without it they fail."""

import os

# Only a test that asks for the network may reach for it.
os.environ["HF_HUB_OFFLINE"] = "1"
