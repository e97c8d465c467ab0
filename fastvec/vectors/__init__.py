"""Trained vectors: their queries, files and plots, and the alignments and sentence vectors built on them."""
