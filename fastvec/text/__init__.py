"""Cutting strings into words, and normalizing their spelling."""
