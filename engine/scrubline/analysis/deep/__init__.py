"""The full pass (docs/full-twins.md): shots -> finding -> outlines -> depth -> the VLM's answers -> spans."""
