"""Local features, and the alignment of two pictures by them."""
