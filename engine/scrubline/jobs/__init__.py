"""The one protocol for work done in another process: progress, cancel, and survival of a crash."""
