"""The timeline: what it shows of the case, how that is painted, and what the mouse does on it."""
