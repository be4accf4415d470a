"""Deciding what of a recording may leave the library (docs/privacy.md)."""
