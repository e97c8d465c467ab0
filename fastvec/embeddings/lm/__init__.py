"""The neural language models and the ranking models: each is a context encoder and an output layer."""
