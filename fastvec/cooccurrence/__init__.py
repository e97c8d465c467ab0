"""Counting, shuffling and storing the co-occurrence matrix."""
