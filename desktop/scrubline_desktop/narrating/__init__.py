"""Transcribing cases, and the table of corrections to what was heard."""
