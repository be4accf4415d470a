"""Improving search from the window."""
