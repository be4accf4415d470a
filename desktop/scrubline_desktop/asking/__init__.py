"""The search panel: conversations, their answers and how each question was understood."""
