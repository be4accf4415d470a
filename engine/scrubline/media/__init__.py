"""Video files in, pictures and sound out, by time. PyAV is the one decoder."""
