"""Saving clips and stills, with a preview of what is hidden."""
