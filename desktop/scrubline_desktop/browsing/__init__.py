"""The library as a table, and collections of clips."""
