"""Correcting a timeline."""
