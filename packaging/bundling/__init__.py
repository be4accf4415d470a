"""The parts of bundle.py."""
