"""Queries, judgements, agreement and drafts: what annotators make, apart from where it is kept."""
