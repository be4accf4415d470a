"""The Scrubline window."""
