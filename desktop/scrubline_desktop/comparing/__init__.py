"""A case beside others, and the documents that it can be saved as."""
