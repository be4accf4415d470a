"""The picture, its controls and the words that follow it."""
