"""From frames to features, and from features to phases, actions and scenes (docs/analysis.md)."""

ANALYSIS = "analysis"
"""The source of every layer that analysis writes."""
FULL = "full analysis"
"""The source of the layers that the full pass writes where no trained head has found actions."""
