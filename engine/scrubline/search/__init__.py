"""Search: imagine a plan, ground it in the labels, and compute order on the spans (docs/search.md)."""
