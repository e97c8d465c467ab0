"""Scores against gold data: of word vectors, parses, entities and sentiment."""
