"""Training recipes, and the measures that judge them."""
