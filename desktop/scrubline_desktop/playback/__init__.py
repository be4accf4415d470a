"""Turning the playhead into pictures and sound."""
