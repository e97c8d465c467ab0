"""The supervised models of sentences and triples, each in its own folder."""
