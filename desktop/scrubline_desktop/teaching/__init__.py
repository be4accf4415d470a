"""Editing procedures, teaching them, and guessing phases before there is a model."""
