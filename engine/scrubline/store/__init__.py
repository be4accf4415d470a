"""The library on disk: DuckDB for what must be kept, hnswlib indices as caches."""
