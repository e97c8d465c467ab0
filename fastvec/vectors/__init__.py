"""Trained vectors: queries and files."""
