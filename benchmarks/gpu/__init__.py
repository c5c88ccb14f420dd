"""Races on a card. `races.py` says what is run, and each `with_<package>.py` runs it."""
