"""Tokenizing strings, and normalizing their spelling."""
