"""Bringing recordings in, and finding them again."""
