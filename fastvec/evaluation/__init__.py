"""Scores against the judgements of people."""
